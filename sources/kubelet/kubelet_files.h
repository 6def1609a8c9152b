// What the kubelet keeps on disk, and what can be told from it without asking.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/time.h"
#include "sources/kubelet/settings.h"

namespace sources {

// The last is in the folder of the device plugins, and the others are in the root folder.
inline constexpr std::string_view kCpuFileName = "cpu_manager_state";
inline constexpr std::string_view kMemoryFileName = "memory_manager_state";
inline constexpr std::string_view kDraFileName = "dra_manager_state";
inline constexpr std::string_view kDeviceFileName = "kubelet_internal_checkpoint";

Path PodResourcesSocket(const KubeletSettings& settings);

// Whether a kubelet runs here, or once did.
bool AnyTraceOfKubelet(const KubeletSettings& settings);

// A kubelet makes its socket anew when it starts, so the socket's time tells one run from the next.
struct KubeletRun {
  std::filesystem::file_time_type started;
  Duration age{};
};
KubeletRun ReadKubeletRun(const KubeletSettings& settings);

// The sorted UIDs of the pods for which the kubelet keeps a folder. Nothing where those are hidden from us.
std::optional<std::vector<std::string>> PodsWithFolder(const KubeletSettings& settings);

// The sockets of the device plugins that keep theirs beside the kubelet's.
std::vector<Path> DevicePluginSockets(const KubeletSettings& settings);

}  // namespace sources
