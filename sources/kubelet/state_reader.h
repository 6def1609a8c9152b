#pragma once

#include <optional>
#include <set>
#include <string>

#include "base/error.h"
#include "kube/kubelet/state_files.h"
#include "sources/kubelet/settings.h"

namespace sources {

// Reads the state files, and keeps the last good content of each.
class StateReader {
 public:
  // `settings` must outlive this.
  explicit StateReader(const KubeletSettings& settings) : settings_(settings) {}

  // Returns the first failure, if any. The kubelet writes no device checkpoint until a plugin registers, so a missing
  // one is a failure only if it `has_devices`.
  // A problem with the DRA file is not returned, but stands in its content, since all else does without it.
  Problem Read(bool has_devices);

  // Null until each has been read once.
  const kube::StateFiles* files() const { return cpu_text_ && memory_text_ && device_text_ ? &files_ : nullptr; }
  // Of the pods that have an entry in any of them.
  std::set<std::string> Uids() const;

 private:
  Problem ReadDevices(bool has_devices);
  void ReadDra();

  const KubeletSettings& settings_;
  kube::StateFiles files_;
  // What each was parsed from. Most rounds find it unchanged, and need not parse it again.
  std::optional<std::string> cpu_text_;
  std::optional<std::string> memory_text_;
  std::optional<std::string> device_text_;
  std::optional<std::string> dra_text_;
};

}  // namespace sources
