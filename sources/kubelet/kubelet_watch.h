#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string_view>

#include "base/time.h"
#include "io/folder_watch.h"
#include "io/http/peer_watch.h"
#include "io/loop.h"
#include "sources/kubelet/settings.h"

namespace sources {

enum class KubeletEvent : uint8_t {
  kCpusOrMemoryWritten,
  kDraWritten,
  kPluginGone,        // The kubelet then counts its devices as unhealthy at once, and writes nothing.
  kDevicesWritten,    // By an allocation, or by a plugin's new list of devices.
  kMayHaveRestarted,  // Its socket or a folder has come or gone, it has hung up, or events were lost.
};

// What a change to a file of that name, in one of the watched folders, means. Nothing for most names.
std::optional<KubeletEvent> EventOfFile(std::string_view name, const KubeletSettings& settings);

// Notices what the kubelet does without asking it, since the PodResources API has no watch.
class KubeletWatch {
 public:
  // `settings` must outlive this.
  KubeletWatch(io::Loop& loop, const KubeletSettings& settings, std::function<void(KubeletEvent)> on_event);

  // Nothing is watched before these are called. Repeat them, to pick up a new folder, kubelet or plugin.
  void WatchFolders();
  void WatchProcess();
  void WatchDevicePlugins();

  // How long silence may be taken to mean that nothing has changed. It is longer the less there is to miss.
  Duration LongestSilence(bool pods_watched) const;

 private:
  void OnFile(std::string_view name);

  io::Loop& loop_;
  const KubeletSettings& settings_;
  std::function<void(KubeletEvent)> on_event_;
  io::FolderWatch folders_;
  io::PeerWatch process_;
  std::map<Path, io::PeerWatch> plugins_;  // By socket.
  bool folders_watched_ = false;
  bool process_watched_ = false;
};

}  // namespace sources
