#include "extender/judge/score.h"

#include <algorithm>

namespace extender {
namespace {

using estimator::Managers;
using estimator::Mask;

constexpr int kPointsForAlignment = 5;
constexpr int kPointsForTightness = 4;

Mask NodesOfCpus(const Managers& managers, const topology::CpuSet& cpus) {
  Mask nodes = 0;
  for (size_t node = 0; node < managers.nodes(); ++node) {
    if (cpus.Overlaps(managers.numa_cpus[node])) nodes |= estimator::Bit(node);
  }
  return nodes;
}

// On no more NUMA nodes than its CPUs need, with its memory and devices on those.
bool IsAligned(const Managers& managers, const estimator::PodAllocation& held, Mask of_cpus) {
  Mask all = of_cpus;
  for (const estimator::PinnedMemory& block : held.memory) all |= block.nodes;
  for (size_t group = 0; group < held.devices.size(); ++group) {
    const Mask nodes = managers.device_groups[group].nodes;
    if (held.devices[group] > 0 && (nodes & all) == 0) all |= nodes;
  }
  const int64_t largest = std::ranges::max(managers.installed_cpus, {}, &estimator::Supply::amount).amount;
  return estimator::Width(all) <= std::max<int64_t>(1, (std::ssize(held.cpus) + largest - 1) / largest);
}

}  // namespace

int8_t ScoreOf(const estimator::NodeModel& model, const estimator::Verdict& verdict) {
  const Managers& managers = model.managers;
  const estimator::PodAllocation& held = verdict.admission.held;
  const Mask nodes = NodesOfCpus(managers, held.cpus);
  size_t points = kScoreWithoutPinning + (IsAligned(managers, held, nodes) ? kPointsForAlignment : 0);
  size_t all = 0;
  size_t left = 0;
  for (const size_t node : estimator::NodesIn(nodes)) {
    all += managers.numa_cpus[node].size();
    left += verdict.free_after.cpus.CountCommon(managers.numa_cpus[node]);
  }
  if (all > 0) points += kPointsForTightness * (all - left) / all;
  return static_cast<int8_t>(points);
}

}  // namespace extender
