// Each plugin's last good message, in a file whose modification time is its deadline: that can be moved on without
// writing the message again. The cache is a convenience, so failing to use it is no error.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/time.h"

namespace reporters {

class PluginCache {
 public:
  struct Entry {
    std::string name;
    std::string message;
    WallTime deadline;
  };

  explicit PluginCache(Path folder) : folder_(std::move(folder)) {}

  std::vector<Entry> Load() const;
  void Store(const std::string& name, std::string_view message, WallTime deadline) const;
  void SetDeadline(const std::string& name, WallTime deadline) const;
  void Remove(const std::string& name) const;

 private:
  Path folder_;
};

}  // namespace reporters
