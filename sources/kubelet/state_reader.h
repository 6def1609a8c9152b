#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/error.h"
#include "kube/kubelet/state_files.h"
#include "sources/kubelet/settings.h"

namespace sources {

inline constexpr std::string_view kCpuFileName = "cpu_manager_state";
inline constexpr std::string_view kMemoryFileName = "memory_manager_state";
inline constexpr std::string_view kDeviceFileName = "kubelet_internal_checkpoint";

// Reads the three state files, and keeps the last good content of each.
class StateReader {
 public:
  // `settings` must outlive this.
  explicit StateReader(const KubeletSettings& settings) : settings_(settings) {}

  // Returns the first failure, if any. The kubelet writes no device checkpoint until a plugin registers.
  Problem Read(bool has_devices);

  // Null until each has been read once.
  const kube::StateFiles* files() const { return cpu_.known && memory_.known && devices_.known ? &files_ : nullptr; }
  std::set<std::string> Uids() const;

 private:
  struct Reading {
    bool known = false;
    std::string text;  // Most rounds find it unchanged, and need not parse it again.
  };

  const KubeletSettings& settings_;
  kube::StateFiles files_;
  Reading cpu_;
  Reading memory_;
  Reading devices_;
};

}  // namespace sources
