#include "reporters/outside/plugin_cache.h"

#include <fstream>
#include <utility>

#include "kube/objects/names.h"

namespace reporters {

std::vector<PluginCache::Entry> PluginCache::Load() const {
  std::vector<Entry> entries;
  for (const std::string& name : ListFolder(folder_)) {
    try {
      if (!kube::IsLabelValue(name) || !is_regular_file(folder_ / name)) continue;
      const WallTime deadline = std::chrono::file_clock::to_sys(last_write_time(folder_ / name));
      std::string message = ReadFile(folder_ / name);
      entries.push_back({.name = name, .message = std::move(message), .deadline = deadline});
    } catch (const std::runtime_error&) {
      Remove(name);
    }
  }
  return entries;
}

void PluginCache::Store(const std::string& name, std::string_view message, WallTime deadline) const {
  const std::string partial = ".partial";  // No plugin's name begins with a dot.
  std::error_code ignored;
  create_directory(folder_, ignored);
  const bool written = (std::ofstream(folder_ / partial, std::ios::binary) << message).flush().good();
  SetDeadline(partial, deadline);
  if (written) {
    rename(folder_ / partial, folder_ / name, ignored);
  } else {
    Remove(name);
  }
}

void PluginCache::SetDeadline(const std::string& name, WallTime deadline) const {
  std::error_code ignored;
  last_write_time(folder_ / name, std::chrono::file_clock::from_sys(deadline), ignored);
}

void PluginCache::Remove(const std::string& name) const {
  std::error_code ignored;
  remove(folder_ / name, ignored);
}

}  // namespace reporters
