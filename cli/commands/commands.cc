#include "cli/commands/commands.h"

namespace cli {

Program AgentProgram() {
  return {.name = "cnr-agent",
          .summary = "Reports what a node has and who holds it, and says whether a pod would fit.",
          .commands = {ReportCommand(), RunCommand(), ExtenderCommand(), FitCommand(), NodesCommand(), WhyCommand(),
                       EstimateCommand(), TemplateCommand(), SnapshotCommand(), StatusCommand(), DoctorCommand(),
                       PruneCommand(), CopyCertificateCommand(), VersionCommand()}};
}

Program PluginProgram() {
  return {.name = "kubectl cnr",
          .summary = "Says where a pod would be admitted, what is free on each NUMA node, and why a pod does not run.",
          .commands = {PluginFitCommand(), NodesCommand(), WhyCommand(), PluginEstimateCommand(),
                       PluginSnapshotCommand(), VersionCommand()}};
}

}  // namespace cli
