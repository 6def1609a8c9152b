#include "sources/kubelet/state_reader.h"

#include <stdexcept>
#include <string_view>
#include <utility>

#include "base/files.h"
#include "sources/kubelet/kubelet_files.h"

namespace sources {
namespace {

// On a failure, `content` and `last_text` stay as they were.
template <typename Content>
Problem Reread(const Path& path, Content (*parse)(std::string_view), Content& content,
               std::optional<std::string>& last_text) {
  try {
    std::string text = ReadFile(path);
    // An empty `last_text` stands for a file that was missing. One that is empty must still fail.
    if (text == last_text && !text.empty()) return {};
    content = WithContext(path.string(), [&] { return parse(text); });
    last_text = std::move(text);
    return {};
  } catch (const std::runtime_error& error) {
    return ProblemOf(error);
  }
}

}  // namespace

Problem StateReader::Read(bool has_devices) {
  Problem cpus = Reread(settings_.root_dir / kCpuFileName, kube::ParseCpuFile, files_.cpu, cpu_text_);
  Problem memory = Reread(settings_.root_dir / kMemoryFileName, kube::ParseMemoryFile, files_.memory, memory_text_);
  Problem devices = ReadDevices(has_devices);
  ReadDra();
  if (!cpus.empty()) return cpus;
  if (!memory.empty()) return memory;
  return devices;
}

Problem StateReader::ReadDevices(bool has_devices) {
  const Path path = settings_.device_plugin_dir / kDeviceFileName;
  if (has_devices || MayExist(path)) return Reread(path, kube::ParseDeviceFile, files_.devices, device_text_);
  files_.devices = {};
  device_text_ = "";
  return {};
}

void StateReader::ReadDra() {
  const Path path = settings_.root_dir / kDraFileName;
  // Only a kubelet without DRA has no such file. One that was there has been removed, which frees nothing.
  if (dra_text_ || MayExist(path))
    files_.prepared.problem = Reread(path, kube::ParseDraFile, files_.prepared, dra_text_);
}

std::set<std::string> StateReader::Uids() const {
  std::set<std::string> uids;
  for (const kube::HoldingsByUid* entries : {&files_.cpu.entries, &files_.memory.entries, &files_.devices.entries}) {
    for (const auto& [uid, containers] : *entries) uids.insert(uid);
  }
  for (const kube::PoolsByUid* pools : {&files_.cpu.pools, &files_.memory.pools}) {
    for (const auto& [uid, pool] : *pools) uids.insert(uid);
  }
  return uids;
}

}  // namespace sources
