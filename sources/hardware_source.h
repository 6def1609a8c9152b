#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "base/health.h"
#include "io/folder_watch.h"
#include "topology/machine.h"

namespace sources {

// Keeps a Machine current through hotplug and changes of hugepages.
class HardwareSource {
 public:
  // Probes at once, and fails if it cannot: nothing can be said about a machine that was never seen.
  HardwareSource(io::Loop& loop, Path root, std::function<void()> on_change);

  const std::shared_ptr<const topology::Machine>& machine() const { return machine_; }
  const Health& health() const { return health_; }

 private:
  void ReadUevents();
  void ProbeSoon();
  void ProbeAgain();
  void Await();
  void Look(int left);

  io::Loop& loop_;
  Path root_;
  std::function<void()> on_change_;
  std::shared_ptr<const topology::Machine> machine_;
  Health health_;
  io::FolderWatch folders_;
  UniqueFd uevents_;
  io::Pending uevents_readable_;
  std::string look_;
  bool probe_due_ = false;
  io::Pending timer_;
};

// Whether a kernel uevent ("add@/devices/...") can change a Machine. Pods' virtual interfaces cannot.
bool ConcernsHardware(std::string_view uevent);

}  // namespace sources
