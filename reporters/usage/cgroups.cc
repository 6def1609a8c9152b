#include "reporters/usage/cgroups.h"

#include <unistd.h>

#include <algorithm>

#include "base/text.h"

namespace reporters {
namespace {

constexpr int kMaxCgroupDepth = 5;

// "pod1234-ab" under the cgroupfs driver, and "kubepods-burstable-pod1234_ab.slice" under systemd's. Else empty.
// Mirrors IsPodCgroup in pkg/kubelet/cm/pod_container_manager_linux.go, and ParseSystemdToCgroupName in
// pkg/kubelet/cm/cgroup_manager_linux.go.
std::string UidOf(std::string name) {
  if (name.starts_with("pod")) return name.substr(3);
  const size_t at = name.rfind("-pod");
  if (at == std::string::npos || !name.ends_with(".slice")) return "";
  name = name.substr(at + 4, name.rfind('.') - at - 4);
  std::ranges::replace(name, '_', '-');
  return name;
}

// The kubelet's cgroupRoot may put kubepods one level down, under any name.
void FindPods(const Path& root, const Path& at, int depth, std::map<std::string, Path>& found) {
  const bool among_pods = at.native().find("kubepods") != std::string::npos;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(root / at, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (std::error_code ignored; !entry->is_directory(ignored)) continue;
    if (const std::string uid = among_pods ? UidOf(name) : ""; !uid.empty()) {
      found[uid] = at / name;
    } else if (depth < kMaxCgroupDepth && (depth == 0 || among_pods || name.find("kube") != std::string::npos)) {
      FindPods(root, at / name, depth + 1, found);
    }
  }
}

// The words of the line whose first word, up to any "=", is `key`.
std::vector<std::string_view> LineOf(std::string_view text, std::string_view key) {
  for (const std::string_view line : Split(text, '\n')) {
    if (line.substr(0, line.find_first_of(" =")) == key) return Split(line, ' ');
  }
  return {};
}

std::optional<int64_t> ValueOf(const std::optional<std::string>& text, std::string_view key) {
  const auto words = text ? LineOf(*text, key) : std::vector<std::string_view>();
  return words.size() == 2 ? ParseInteger<int64_t>(words[1]) : std::nullopt;
}

// From "anon N0=4096 N1=0". Returns whether there was such a line.
bool AddByNuma(std::string_view text, std::string_view key, int64_t unit, PodCounters& counters) {
  const auto words = LineOf(text, key);
  for (const std::string_view word : words) {
    const size_t equals = word.find('=');
    if (!word.starts_with('N') || equals == std::string_view::npos) continue;
    if (const auto id = ParseInteger<unsigned>(word.substr(1, equals - 1)))
      counters.memory[topology::NumaId{*id}] += ParseInteger<int64_t>(word.substr(equals + 1)).value_or(0) * unit;
  }
  return !words.empty();
}

// A kernel without NUMA, or before 5.10 on version 2, gives only a total. It is taken to be spread evenly.
bool ReadMemory(const Path& folder, bool unified, const topology::Machine& machine, PodCounters& counters) {
  if (const auto text = ReadAttribute(folder / "memory.numa_stat")) {
    if (!unified) return AddByNuma(*text, "hierarchical_anon", getpagesize(), counters);
    AddByNuma(*text, "shmem", 1, counters);
    return AddByNuma(*text, "anon", 1, counters);
  }
  const auto text = ReadAttribute(folder / "memory.stat");
  const auto anonymous = ValueOf(text, unified ? "anon" : "total_rss");
  if (!anonymous) return false;
  const int64_t total = *anonymous + ValueOf(text, unified ? "shmem" : "total_shmem").value_or(0);
  const int64_t nodes = std::ranges::count_if(machine.numa_nodes, &topology::NumaNode::memory);
  for (const topology::NumaNode& node : machine.numa_nodes)
    counters.memory[node.id] = node.memory > 0 ? total / nodes : 0;
  return true;
}

std::optional<int64_t> ReadCpuMicroseconds(const Path& folder, bool unified) {
  if (unified) return ValueOf(ReadAttribute(folder / "cpu.stat"), "usage_usec");
  const auto nanoseconds = ParseInteger<int64_t>(ReadAttribute(folder / "cpuacct.usage").value_or(""));
  return nanoseconds ? std::optional(*nanoseconds / 1000) : std::nullopt;
}

}  // namespace

std::map<std::string, PodCounters> PodCgroups::Read(const std::set<std::string>& uids,
                                                    const topology::Machine& machine) {
  std::map<std::string, PodCounters> pods;
  if (uids.empty()) return pods;
  const bool unified = MayExist(root_ / "cgroup.controllers");
  const Path cpu_root = unified ? root_ : root_ / "cpuacct";
  const Path memory_root = unified ? root_ : root_ / "memory";
  if (!std::ranges::all_of(uids, [&](const std::string& uid) { return folders_.contains(uid); })) {
    folders_.clear();
    FindPods(cpu_root, "", 0, folders_);
  }
  for (const std::string& uid : uids) {
    const auto folder = folders_.find(uid);
    if (folder == folders_.end()) continue;
    const auto cpu = ReadCpuMicroseconds(cpu_root / folder->second, unified);
    if (!cpu) continue;
    PodCounters counters{.cpu_microseconds = *cpu};
    const bool has_memory = ReadMemory(memory_root / folder->second, unified, machine, counters);
    if (has_memory) pods[uid] = std::move(counters);
  }
  return pods;
}

}  // namespace reporters
