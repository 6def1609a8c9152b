#include "reporters/usage/node_metrics.h"

#include <algorithm>
#include <cmath>

namespace reporters {
namespace {

constexpr int64_t kDeadBandPercent = 2;

kube::ResourceList AmountsOf(const Load& load) {
  return {{kube::kCpu, kube::Quantity::Milli(std::llround(load.cpus * 1000))},
          {kube::kMemory, kube::Quantity::Bytes(load.memory >> 10U << 10U)}};
}

void SetUsage(const LoadByNuma& loads, cnr::Usage& usage) {
  for (const auto& [id, load] : loads) {
    const kube::ResourceList amounts = AmountsOf(load);
    usage.by_numa[Number(id)] = amounts;
    kube::AddTo(usage.total, amounts);
  }
}

cnr::Usage NodeUsage(const Interval& interval) {
  const topology::Machine& machine = *interval.snapshot.machine;
  LoadByNuma loads;
  for (const topology::NumaNode& node : machine.numa_nodes) loads[node.id].cpus = interval.Busy(node.cpus);
  for (const auto& [id, memory] : interval.after.memory) loads[id].memory = memory.used;
  cnr::Usage usage;
  SetUsage(loads, usage);
  for (const topology::NumaNode& node : machine.numa_nodes) {
    if (interval.Covers(node.cpus)) continue;
    usage.by_numa[Number(node.id)].erase(kube::kCpu);
    usage.total.erase(kube::kCpu);
  }
  return usage;
}

// The least change that is worth a write, for a NUMA node or a machine of some size.
struct DeadBand {
  DeadBand(size_t cpus, topology::Bytes memory)
      : millicores(static_cast<int64_t>(cpus) * 10 * kDeadBandPercent), bytes(memory / 100 * kDeadBandPercent) {}

  int64_t millicores;
  topology::Bytes bytes;
};

bool AmountsDiffer(const kube::ResourceList& a, const kube::ResourceList& b, const DeadBand& band) {
  if (a.size() != b.size()) return true;
  return std::ranges::any_of(a, [&](const auto& entry) {
    const kube::Quantity change = entry.second - kube::AmountOf(b, entry.first);
    if (entry.first == kube::kCpu) return std::abs(change.MilliValue()) > band.millicores;
    return std::abs(change.Value()) > band.bytes;
  });
}

bool UsagesDiffer(const cnr::Usage& a, const cnr::Usage& b, const topology::Machine& machine) {
  if (a.pods != b.pods || a.by_numa.size() != b.by_numa.size()) return true;
  if (AmountsDiffer(a.total, b.total, DeadBand(machine.Cpus().size(), machine.Memory()))) return true;
  return std::ranges::any_of(machine.numa_nodes, [&](const topology::NumaNode& node) {
    const int64_t id = Number(node.id);
    if (!a.by_numa.contains(id)) return false;
    if (!b.by_numa.contains(id)) return true;
    return AmountsDiffer(a.by_numa.at(id), b.by_numa.at(id), DeadBand(node.cpus.size(), node.memory));
  });
}

}  // namespace

cnr::Metrics MetricsOf(const Interval& interval) {
  cnr::Metrics metrics{.node = NodeUsage(interval)};
  if (!interval.snapshot.node) return metrics;  // Only the API server knows pods' levels.
  LoadByNuma idle;
  for (const topology::NumaNode& node : interval.snapshot.machine->numa_nodes) idle[node.id] = Load();
  // By level. Nothing once a pod of that level has turned out not to be measured.
  std::map<std::string, std::optional<LoadByNuma>> loads;
  for (const char* level : cnr::kLevels) loads[level] = idle;
  for (const auto& pod : interval.snapshot.pods) {
    const auto level = loads.find(pod->qos_level.empty() ? "shared_cores" : pod->qos_level);
    if (level == loads.end() || !pod->admitted || pod->finished) continue;
    const auto load = interval.LoadOf(*pod);
    // One that has started within the interval is in the next.
    if (!load && interval.after.pods.contains(pod->KubeletUid())) continue;
    metrics.by_level[level->first].pods.push_back(pod->FullName());
    if (!load) level->second.reset();
    if (!level->second) continue;
    for (const auto& [id, share] : *load) (*level->second)[id] += share;
  }
  for (const auto& [level, load] : loads) {
    std::ranges::sort(metrics.by_level[level].pods);
    if (load) SetUsage(*load, metrics.by_level[level]);
  }
  return metrics;
}

bool DifferNoticeably(const cnr::Metrics& fresh, const cnr::Metrics& published, const topology::Machine& machine) {
  return UsagesDiffer(fresh.node, published.node, machine) ||
         !std::ranges::equal(fresh.by_level, published.by_level,
                             [&](const auto& a, const auto& b) { return !UsagesDiffer(a.second, b.second, machine); });
}

}  // namespace reporters
