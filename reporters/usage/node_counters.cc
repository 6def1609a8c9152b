#include "reporters/usage/node_counters.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "topology/probe/numa_probe.h"

namespace reporters {
namespace {

// From "Node 0 MemFree:   1234 kB". Nothing if the kernel has no such line.
std::optional<topology::Bytes> MeminfoValue(std::string_view text, std::string_view key) {
  const size_t at = text.find(key);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view rest = Trim(text.substr(at + key.size(), 32));
  const auto kibibytes = ParseInteger<uint64_t>(rest.substr(0, rest.find(' ')));
  return kibibytes ? std::optional(static_cast<topology::Bytes>(*kibibytes << 10U)) : std::nullopt;
}

}  // namespace

std::map<topology::CpuId, CpuTicks> ReadCpuTicks(const Path& root) {
  // After the name: user, nice, system, idle, iowait, irq, softirq and steal. Guests' time is in the first two already.
  constexpr size_t kIdle = 4;
  constexpr size_t kIoWait = 5;
  constexpr size_t kSteal = 8;
  const std::string text = ReadFile(root / "proc/stat");
  std::map<topology::CpuId, CpuTicks> cpus;
  for (const std::string_view line : Split(text, '\n')) {
    if (!line.starts_with("cpu")) break;
    const std::vector<std::string_view> words = Split(line, ' ');
    const auto cpu = ParseInteger<uint16_t>(words.front().substr(3));
    if (!cpu) continue;  // The first line is the sum of all.
    for (size_t i = 1; i <= kSteal && i < words.size(); ++i) {
      const int64_t ticks = ParseInteger<int64_t>(words[i]).value_or(0);
      CpuTicks& counted = cpus[topology::CpuId{*cpu}];
      counted.all += ticks;
      if (i == kIdle || i == kIoWait) counted.idle += ticks;
    }
  }
  if (cpus.empty()) FailUnavailable("{} lists no CPU", (root / "proc/stat").string());
  return cpus;
}

std::map<topology::NumaId, NumaMemory> ReadNumaMemory(const Path& root, const topology::Machine& machine) {
  std::map<topology::NumaId, NumaMemory> nodes;
  for (const topology::NumaNode& node : machine.numa_nodes) {
    const topology::Bytes total = node.OrdinaryMemory();
    if (total <= 0) continue;
    Path path = topology::NumaFolder(root, node.id) / "meminfo";
    if (machine.numa_nodes.size() == 1 && !MayExist(path)) path = root / "proc/meminfo";
    const std::string text = ReadFile(path);
    const auto free = MeminfoValue(text, "MemFree:");
    if (!free) FailUnavailable("{} has no MemFree", path.string());
    const auto cache = [&](std::string_view key) { return MeminfoValue(text, key).value_or(0); };
    const topology::Bytes unused = *free + cache("Inactive(file):");
    const topology::Bytes available = unused + cache("Active(file):") + cache("SReclaimable:");
    nodes[node.id] = {
        .total = total, .used = std::max<topology::Bytes>(total - unused, 0), .available = std::min(available, total)};
  }
  return nodes;
}

// The kernel adds to these only outside cgroup_reclaim: see shrink_inactive_list in mm/vmscan.c.
std::optional<int64_t> ReadPagesScanned(const Path& root) {
  if (!MayExist(root / "proc/vmstat")) return std::nullopt;
  const std::string text = ReadFile(root / "proc/vmstat");
  int64_t pages = 0;
  for (const std::string_view line : Split(text, '\n')) {
    if (line.starts_with("pgscan_kswapd ") || line.starts_with("pgscan_direct "))
      pages += ParseInteger<int64_t>(line.substr(line.find(' ') + 1)).value_or(0);
  }
  return pages;
}

std::optional<double> ReadStall(const Path& root, const char* resource, std::string_view average) {
  const auto text = ReadAttribute(root / "proc/pressure" / resource);
  const size_t at = text ? text->find(average) : std::string::npos;
  if (at == std::string::npos) return std::nullopt;
  const size_t after_equals_sign = std::min(at + average.size() + 1, text->size());
  return std::strtod(text->substr(after_equals_sign).c_str(), nullptr);
}

}  // namespace reporters
