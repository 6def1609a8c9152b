#include "sources/kubelet/kubelet_watch.h"

#include <chrono>
#include <utility>

#include "sources/kubelet/kubelet_files.h"

namespace sources {

std::optional<KubeletEvent> EventOfFile(std::string_view name, const KubeletSettings& settings) {
  if (name == kCpuFileName || name == kMemoryFileName) return KubeletEvent::kCpusOrMemoryWritten;
  if (name == kDeviceFileName) return KubeletEvent::kDevicesWritten;
  if (name == kDraFileName) return KubeletEvent::kDraWritten;
  const bool events_were_lost = name.empty();
  if (events_were_lost) return KubeletEvent::kMayHaveRestarted;
  const Path socket = PodResourcesSocket(settings);
  for (const Path& path : {socket, socket.parent_path(), settings.device_plugin_dir, settings.root_dir}) {
    if (name == path.filename().native()) return KubeletEvent::kMayHaveRestarted;
  }
  return std::nullopt;
}

KubeletWatch::KubeletWatch(io::Loop& loop, const KubeletSettings& settings, std::function<void(KubeletEvent)> on_event)
    : loop_(loop),
      settings_(settings),
      on_event_(std::move(on_event)),
      folders_(loop, [this](std::string_view name) { OnFile(name); }),
      process_(loop, [this] { on_event_(KubeletEvent::kMayHaveRestarted); }) {}

void KubeletWatch::WatchFolders() {
  const Path above_root = io::NearestFolder(absolute(settings_.root_dir).parent_path());
  const Path socket_folder = PodResourcesSocket(settings_).parent_path();
  folders_watched_ = folders_.Watch({above_root, settings_.root_dir, socket_folder, settings_.device_plugin_dir});
}

void KubeletWatch::WatchProcess() { process_watched_ = process_.Watch(PodResourcesSocket(settings_)); }

void KubeletWatch::WatchDevicePlugins() {
  constexpr size_t kMostPlugins = 64;
  const std::vector<Path> sockets = DevicePluginSockets(settings_);
  std::erase_if(plugins_, [&](const auto& plugin) { return !plugin.second.connected(); });
  for (const Path& socket : sockets) {
    if (plugins_.size() == kMostPlugins) break;
    const auto plugin = plugins_.try_emplace(socket, loop_, [this] { on_event_(KubeletEvent::kPluginGone); }).first;
    // One that has died leaves its socket behind.
    if (!plugin->second.Watch(socket)) plugins_.erase(plugin);
  }
}

Duration KubeletWatch::LongestSilence(bool pods_watched) const {
  if (!folders_watched_) return std::chrono::seconds(1);
  if (!process_watched_ || !pods_watched) return std::chrono::seconds(30);
  return std::chrono::minutes(5);
}

void KubeletWatch::OnFile(std::string_view name) {
  if (const auto event = EventOfFile(name, settings_)) on_event_(*event);
}

}  // namespace sources
