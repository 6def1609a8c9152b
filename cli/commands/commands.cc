#include "cli/commands/commands.h"

namespace cli {

std::vector<Command> AllCommands() {
  return {ReportCommand(),   RunCommand(),    FitCommand(),    EstimateCommand(), TemplateCommand(),
          SnapshotCommand(), StatusCommand(), DoctorCommand(), PruneCommand(),    CopyCertificateCommand(),
          VersionCommand()};
}

}  // namespace cli
