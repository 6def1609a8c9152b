#include "fleet/vacancy/pinned_room.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <set>
#include <vector>

namespace fleet {
namespace {

using estimator::Effort;
using estimator::NodeModel;
using estimator::NodeState;
using estimator::Policy;

constexpr int64_t kLeastMemory = int64_t{100} << 20U;
constexpr int64_t kEffortPerSizeTried = 100;

bool Admits(const NodeModel& model, const NodeState& state, const PinnedPodSize& size, Effort& effort) {
  static const auto tolerating_all = std::make_shared<const kube::Constraints>(
      kube::Constraints{.tolerations = {{.op = kube::Toleration::Operator::kExists}}});
  if (!effort.Spend(kEffortPerSizeTried)) return false;
  const kube::ResourceList amounts = {{kube::kCpu, kube::Quantity::Count(size.cpus)},
                                      {kube::kMemory, kube::Quantity::Bytes(size.memory)}};
  kube::Pod pod;
  pod.containers.push_back({.resources = {.requests = amounts, .limits = amounts}});
  pod.constraints = tolerating_all;
  const estimator::Demand demand = DemandOf(model, pod);
  return HasRoom(model, state, demand) && JudgeAsKubelet(model, state, demand, effort).fits();
}

int64_t AmountIn(const Amounts& amounts, std::string_view resource) {
  const auto found = amounts.find(resource);
  return found == amounts.end() ? 0 : found->second;
}

int64_t CpusPerStep(const NodeModel& model) {
  return model.managers.cpu_options.full_cores_only ? static_cast<int64_t>(model.managers.layout->threads_per_core())
                                                    : 1;
}

// The amounts at which a pod's memory can meet a limit: what one NUMA node has, what the fullest few have together, and
// what the requests leave. The largest comes first.
std::set<int64_t, std::greater<>> MemoryLimits(const Vacancy& vacancy) {
  const int64_t unrequested = vacancy.stock.free.at(kube::kMemory);
  std::vector<int64_t> by_numa;
  by_numa.reserve(vacancy.numa_nodes.size());
  for (const NumaVacancy& numa : vacancy.numa_nodes) by_numa.push_back(AmountIn(numa.stock.free, kube::kMemory));
  std::ranges::sort(by_numa, std::greater());
  std::set<int64_t, std::greater<>> limits = {unrequested, std::min(kLeastMemory, unrequested)};
  int64_t sum = 0;
  for (const int64_t free : by_numa) {
    sum += free;
    limits.insert({std::min(free, unrequested), std::min(sum, unrequested)});
  }
  std::erase_if(limits, [](int64_t memory) { return memory < kLeastMemory; });
  return limits;
}

// Under full-pcpus-only, a thread whose sibling is taken is of no use.
int64_t UsableCpus(const NodeModel& model, const topology::CpuSet& free) {
  if (!model.managers.cpu_options.full_cores_only) return std::ssize(free);
  int64_t usable = 0;
  for (const estimator::CpuLayout::Unit& core : model.managers.layout->cores) {
    if (free.Includes(core.cpus)) usable += static_cast<int64_t>(core.size);
  }
  return usable;
}

}  // namespace

// Each count is tried, since a smaller pod may be refused where a larger is admitted.
std::optional<PinnedPodSize> LargestPinnedPod(const NodeModel& model, const Vacancy& vacancy, Effort& effort) {
  const Policy policy = model.managers.topology.policy;
  int64_t most = std::ssize(model.state.free.cpus);
  if (policy == Policy::kSingleNumaNode)
    most = std::ssize(std::ranges::max(vacancy.numa_nodes, {}, [](const NumaVacancy& numa) {
                        return numa.free_cpus.size();
                      }).free_cpus);
  most = std::min(most, vacancy.stock.free.at(kube::kCpu) / kMillicores);
  const int64_t step = CpusPerStep(model);
  const auto memory_limits = MemoryLimits(vacancy);
  for (int64_t cpus = most - (most % step); cpus > 0 && !effort.exhausted(); cpus -= step) {
    // Only `restricted` can refuse a pod for having too little memory: it must span as many NUMA nodes as the CPUs.
    if (policy != Policy::kRestricted && !Admits(model, model.state, {cpus, kLeastMemory}, effort)) continue;
    for (const int64_t memory : memory_limits) {
      if (Admits(model, model.state, {cpus, memory}, effort)) return PinnedPodSize{cpus, memory};
    }
  }
  return std::nullopt;
}

Amounts StrandedOn(const NodeModel& model, const Vacancy& vacancy, Effort& effort) {
  std::vector<bool> usable;
  NodeState confined = model.state;
  for (const NumaVacancy& numa : vacancy.numa_nodes) {
    confined.free.cpus = numa.free_cpus;
    usable.push_back(UsableCpus(model, numa.free_cpus) > 0 &&
                     Admits(model, confined, {CpusPerStep(model), kLeastMemory}, effort));
  }
  if (effort.exhausted()) return {};
  const Policy policy = model.managers.topology.policy;
  const bool reaches_across =
      (policy == Policy::kNone || policy == Policy::kBestEffort) && std::ranges::count(usable, true) > 0;

  Amounts stranded;
  for (const auto& [resource, unrequested] : vacancy.stock.free) {
    int64_t free = 0;
    int64_t in_reach = 0;
    for (size_t node = 0; node < usable.size(); ++node) {
      const NumaVacancy& numa = vacancy.numa_nodes[node];
      const int64_t here = AmountIn(numa.stock.free, resource);
      free += here;
      if (resource == kube::kCpu) {
        in_reach += usable[node] ? kMillicores * UsableCpus(model, numa.free_cpus) : 0;
      } else if (usable[node] || reaches_across) {
        in_reach += here;
      }
    }
    // What unpinned pods request is in use, and not stranded. It is taken to be what pinned pods cannot reach.
    int64_t amount = std::min(free, unrequested) - in_reach;
    if (resource == kube::kCpu) amount -= amount % kMillicores;
    if (amount > 0) stranded[resource] = amount;
  }
  return stranded;
}

}  // namespace fleet
