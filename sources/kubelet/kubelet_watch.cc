#include "sources/kubelet/kubelet_watch.h"

#include <chrono>
#include <utility>

#include "sources/kubelet/kubelet_files.h"

namespace sources {

std::optional<KubeletEvent> EventOfFile(std::string_view name, const KubeletSettings& settings) {
  if (name == kCpuFileName || name == kMemoryFileName) return KubeletEvent::kCpusOrMemoryWritten;
  if (name == kDeviceFileName) return KubeletEvent::kDevicesWritten;
  const bool events_were_lost = name.empty();
  if (events_were_lost) return KubeletEvent::kMayHaveRestarted;
  const Path socket = PodResourcesSocket(settings);
  for (const Path& path : {socket, socket.parent_path(), settings.device_plugin_dir, settings.root_dir}) {
    if (name == path.filename().native()) return KubeletEvent::kMayHaveRestarted;
  }
  return std::nullopt;
}

KubeletWatch::KubeletWatch(io::Loop& loop, const KubeletSettings& settings, std::function<void(KubeletEvent)> on_event)
    : settings_(settings),
      on_event_(std::move(on_event)),
      folders_(loop, [this](std::string_view name) { OnFile(name); }),
      process_(loop, [this] { on_event_(KubeletEvent::kMayHaveRestarted); }) {}

void KubeletWatch::WatchFolders() {
  const Path above_root = io::NearestFolder(absolute(settings_.root_dir).parent_path());
  const Path socket_folder = PodResourcesSocket(settings_).parent_path();
  folders_watched_ = folders_.Watch({above_root, settings_.root_dir, socket_folder, settings_.device_plugin_dir});
}

void KubeletWatch::WatchProcess() { process_watched_ = process_.Watch(PodResourcesSocket(settings_)); }

Duration KubeletWatch::LongestSilence(bool pods_watched) const {
  if (!folders_watched_) return std::chrono::seconds(1);
  if (!process_watched_ || !pods_watched) return std::chrono::seconds(30);
  return std::chrono::minutes(5);
}

void KubeletWatch::OnFile(std::string_view name) {
  if (const auto event = EventOfFile(name, settings_)) on_event_(*event);
}

}  // namespace sources
