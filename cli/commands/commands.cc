#include "cli/commands/commands.h"

namespace cli {

Program AgentProgram() {
  return {
      .name = "cnr-agent",
      .summary =
          "cnr-agent says whether a kubelet would admit a pod, and on which CPUs. On each node, it publishes "
          "what the node has and which pod holds it.",
      .commands = {FitCommand(), NodesCommand(), WhyCommand(), EstimateCommand(), TemplateCommand(), SnapshotCommand(),
                   ReportCommand(), RunCommand(), ExtenderCommand(), StatusCommand(), DoctorCommand(), PruneCommand(),
                   CompletionCommand(), ManPageCommand(), CopyCertificateCommand(), VersionCommand()}};
}

Program PluginProgram() {
  return {
      .name = "kubectl cnr",
      .summary =
          "kubectl cnr says which nodes would admit a pod, what is free on each NUMA node, and why a pod does not run.",
      .commands = {PluginFitCommand(), NodesCommand(), WhyCommand(), PluginEstimateCommand(), PluginSnapshotCommand(),
                   VersionCommand()}};
}

}  // namespace cli
