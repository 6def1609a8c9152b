#include "sources/kubelet/kubelet_files.h"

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

std::vector<std::string> PodsWithFolder(const KubeletSettings& settings) {
  return ListFolder(settings.root_dir / "pods");
}

}  // namespace sources
