#include "extender/judge/score.h"

#include <algorithm>

namespace extender {
namespace {

using estimator::Managers;
using estimator::Mask;

constexpr int64_t kPointsForAlignment = 5;
constexpr int64_t kPointsForTightness = 4;

topology::CpuSet CpusOfInitContainersAlone(const estimator::PodRequest& pod, const estimator::Admission& admission) {
  topology::CpuSet cpus;
  if (pod.pool) return cpus;
  for (size_t i = 0; i < admission.containers.size(); ++i) {
    if (pod.containers[i].is_init) {
      cpus |= admission.containers[i].cpus;
    } else {
      cpus -= admission.containers[i].cpus;
    }
  }
  return cpus;
}

}  // namespace

Footprint FootprintOf(const Managers& managers, const estimator::PodRequest& pod, const estimator::Verdict& verdict) {
  const estimator::PodAllocation& held = verdict.admission.held;
  const topology::CpuSet of_init = CpusOfInitContainersAlone(pod, verdict.admission);
  const topology::CpuSet left = verdict.free_after.cpus | of_init;
  Footprint footprint{.cpus = std::ssize(held.cpus) - std::ssize(of_init)};
  for (size_t node = 0; node < managers.nodes(); ++node) {
    const int64_t installed = std::ssize(managers.numa_cpus[node]);
    footprint.cpus_of_largest = std::max(footprint.cpus_of_largest, installed);
    if (!held.cpus.Overlaps(managers.numa_cpus[node])) continue;
    footprint.cpus_installed_there += installed;
    footprint.of_cpus |= estimator::Bit(node);
    footprint.cpus_left_there += static_cast<int64_t>(left.CountCommon(managers.numa_cpus[node]));
  }
  footprint.of_all = footprint.of_cpus;
  for (const estimator::PinnedMemory& block : held.memory) footprint.of_all |= block.nodes;
  for (size_t group = 0; group < held.devices.size(); ++group) {
    const Mask nodes = managers.device_groups[group].nodes;
    if (held.devices[group] > 0 && (nodes & footprint.of_all) == 0) footprint.of_all |= nodes;
  }
  return footprint;
}

int8_t ScoreOf(const Footprint& footprint) {
  const int64_t largest = std::max<int64_t>(1, footprint.cpus_of_largest);
  const int64_t installed = footprint.cpus_installed_there;
  const int64_t fewest_nodes = std::max<int64_t>(1, (footprint.cpus + largest - 1) / largest);
  int64_t points = kScoreWithoutPinning;
  if (estimator::Width(footprint.of_all) <= fewest_nodes) points += kPointsForAlignment;
  if (installed > 0) points += kPointsForTightness * (installed - footprint.cpus_left_there) / installed;
  return static_cast<int8_t>(points);
}

}  // namespace extender
