#include "sources/kubelet/state_reader.h"

#include "base/error.h"

namespace sources {

Problem StateReader::Read(bool has_devices) {
  Problem error;
  const auto reread = [&](const Path& path, const auto& parse, auto& file, Reading& reading) {
    try {
      std::string text = ReadFile(path);
      if (reading.known && text == reading.text && !text.empty()) return;
      file = WithContext(path.string(), [&] { return parse(text); });
      reading = {true, std::move(text)};
    } catch (const std::runtime_error& failure) {
      if (error.empty()) error = ProblemOf(failure);
    }
  };
  reread(settings_.root_dir / kCpuFileName, kube::ParseCpuFile, files_.cpu, cpu_);
  reread(settings_.root_dir / kMemoryFileName, kube::ParseMemoryFile, files_.memory, memory_);
  if (const Path path = settings_.device_plugin_dir / kDeviceFileName; has_devices || MayExist(path)) {
    reread(path, kube::ParseDeviceFile, files_.devices, devices_);
  } else {
    files_.devices = {};
    devices_ = {.known = true};
  }
  return error;
}

std::set<std::string> StateReader::Uids() const {
  std::set<std::string> uids;
  for (const kube::HoldingsByUid* entries : {&files_.cpu.entries, &files_.memory.entries, &files_.devices.entries}) {
    for (const auto& [uid, containers] : *entries) uids.insert(uid);
  }
  return uids;
}

}  // namespace sources
