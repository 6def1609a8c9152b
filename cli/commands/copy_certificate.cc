// For the DaemonSet's init container, whose image has no cp.
#include "base/files.h"
#include "cli/commands/commands.h"

namespace cli {
namespace {

struct CopyArguments {
  std::string from;
  std::string to;
  std::string preferred;
};

Flags DeclareCopy(CopyArguments& values) {
  return {{.names = "from", .value_name = "FROM", .target = &values.from},
          {.names = "to", .value_name = "TO", .target = &values.to},
          {"--prefer", "FILE", &values.preferred, "Copy this one instead, unless it is missing or empty"}};
}

// A kubelet whose certificate the cluster has signed has no such file, and needs none.
int CopyCertificate(const CopyArguments& paths) {
  const Path from = ReadAttribute(paths.preferred).value_or("").empty() ? paths.from : paths.preferred;
  if (MayExist(from)) copy_file(from, paths.to, std::filesystem::copy_options::overwrite_existing);
  return kExitDone;
}

}  // namespace

Command CopyCertificateCommand() {
  return MakeCommand(
      {.name = "copy-certificate", .summary = "Copy the kubelet's certificate, if it has one", .hidden = true},
      DeclareCopy, CopyCertificate);
}

}  // namespace cli
