// To add a command: write it in a file of its own, declare it here, and give it a place in commands.cc.
#pragma once

#include <vector>

#include "cli/command.h"

namespace cli {

// In the order of the help.
std::vector<Command> AllCommands();

Command ReportCommand();
Command RunCommand();
Command FitCommand();
Command EstimateCommand();
Command TemplateCommand();
Command SnapshotCommand();
Command StatusCommand();
Command DoctorCommand();
Command PruneCommand();
Command CopyCertificateCommand();
Command VersionCommand();

}  // namespace cli
