// To add a command: write it in a file of its own, declare it here, and give it a place in commands.cc.
#pragma once

#include "cli/command.h"

namespace cli {

Program AgentProgram();
// kubectl-cnr, which has the commands about a whole cluster, and needs no --cluster.
Program PluginProgram();

Command ReportCommand();
Command RunCommand();
Command ExtenderCommand();
Command FitCommand();
Command PluginFitCommand();
Command NodesCommand();
Command WhyCommand();
Command EstimateCommand();
Command PluginEstimateCommand();
Command TemplateCommand();
Command SnapshotCommand();
Command PluginSnapshotCommand();
Command StatusCommand();
Command DoctorCommand();
Command PruneCommand();
Command CompletionCommand();
Command ManPageCommand();
Command CopyCertificateCommand();
Command VersionCommand();

}  // namespace cli
