#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "base/files.h"
#include "base/health.h"
#include "io/folder_watch.h"
#include "io/loop.h"
#include "topology/machine.h"

namespace sources {

// Keeps a Machine current through hotplug and changes of hugepages. While probing fails, the last good one stands.
class HardwareSource {
 public:
  // Probes at once, and fails if it cannot: nothing can be said about a machine that was never seen. `uevents` is from
  // OpenUevents; without it, a timer finds the changes.
  HardwareSource(io::Loop& loop, Path root, UniqueFd uevents, std::function<void()> on_change);

  const std::shared_ptr<const topology::Machine>& machine() const { return machine_; }
  const Health& health() const { return health_; }

 private:
  enum class State : uint8_t {
    kWatching,  // For events, with a quick look now and then at what none announces.
    kSettling,  // An event has come. The probe waits for the rest of its burst.
    kRetrying,  // The last probe failed.
  };

  void OnEvent();
  void Probe();
  bool UpdateMachine();
  void AwaitChange();
  void LookLater(int looks_until_probe);

  io::Loop& loop_;
  Path root_;
  std::function<void()> on_change_;
  std::shared_ptr<const topology::Machine> machine_;
  Health health_;
  io::FolderWatch folders_;
  UniqueFd uevents_;
  io::Pending uevents_readable_;
  State state_ = State::kWatching;
  std::string last_look_;
  io::Pending timer_;
};

}  // namespace sources
