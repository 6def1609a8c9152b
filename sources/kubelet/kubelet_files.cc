#include "sources/kubelet/kubelet_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <chrono>
#include <system_error>

namespace sources {

Path PodResourcesSocket(const KubeletSettings& settings) { return settings.root_dir / "pod-resources/kubelet.sock"; }

bool AnyTraceOfKubelet(const KubeletSettings& settings) {
  return MayExist(PodResourcesSocket(settings).parent_path()) || MayExist(settings.root_dir / kCpuFileName);
}

KubeletRun ReadKubeletRun(const KubeletSettings& settings) {
  std::error_code ignored;
  const std::filesystem::file_time_type started = last_write_time(PodResourcesSocket(settings), ignored);
  // The clock may have been set back since.
  const auto age = std::chrono::abs(std::filesystem::file_time_type::clock::now() - started);
  return {.started = started, .age = std::chrono::floor<Duration>(age)};
}

std::optional<std::vector<std::string>> PodsWithFolder(const KubeletSettings& settings) {
  const Path folder = settings.root_dir / "pods";
  std::vector<std::string> uids = ListFolder(folder);
  if (!uids.empty()) return uids;
  // The chart and the systemd unit hide the pods' secrets from us, by mounting an empty folder over this one.
  struct statx facts{};
  const bool is_plain = statx(AT_FDCWD, folder.c_str(), 0, 0, &facts) == 0 &&
                        (facts.stx_attributes_mask & ~facts.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
  if (!is_plain || !WhyUnlistable(folder).empty()) return std::nullopt;
  return uids;
}

std::vector<Path> DevicePluginSockets(const KubeletSettings& settings) {
  std::vector<Path> sockets;
  std::error_code ignored;
  for (const std::string& name : ListFolder(settings.device_plugin_dir)) {
    Path path = settings.device_plugin_dir / name;
    if (name != "kubelet.sock" && is_socket(symlink_status(path, ignored))) sockets.push_back(std::move(path));
  }
  return sockets;
}

}  // namespace sources
