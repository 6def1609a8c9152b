#include "estimator/fit/readmission.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "estimator/judge/verdict.h"

namespace estimator {
namespace {

// A kubelet that restarts moves nothing, and makes each pod's hints from what that pod holds. That is like admitting
// the pod to a node on which just those resources are free. See GetTopologyHints of each manager in pkg/kubelet/cm.
FreeResources OnlyThese(const Managers& managers, const PodAllocation& held) {
  FreeResources free{.memory = std::vector<int64_t>(managers.memory_types.size() * managers.nodes()),
                     .devices = std::vector<int64_t>(managers.device_groups.size())};
  free.groups.resize(managers.nodes());
  Release(managers, held, free);
  for (size_t node = 0; node < managers.nodes(); ++node) free.groups[node] = {.nodes = Bit(node)};
  for (const PinnedMemory& block : held.memory) {
    for (const size_t node : NodesIn(block.nodes)) free.groups[node] = {.assignments = 1, .nodes = block.nodes};
  }
  return free;
}

bool IsMisaligned(const Managers& managers, const PodRequest& request, FreeResources free) {
  Effort effort(kEffortForOnePod);
  const Admission admission = Admit(managers, request, free, effort);
  return admission.rejection && admission.rejection->reason == kTopologyAffinityError && !effort.exhausted();
}

bool WouldBeRejected(const NodeModel& model, const Resident& resident) {
  if (!resident.pod || resident.held.empty()) return false;
  PodRequest request = DemandOf(model, *resident.pod).of_managers;
  for (ContainerRequest& container : request.containers) {
    if (container.is_init) container.memory.clear();  // It was given back when the pod started.
  }
  const FreeResources free = OnlyThese(model.managers, resident.held);
  if (!IsMisaligned(model.managers, request, free)) return false;
  // Only the pod's total is known, and in their own order a small container may take the place of a large one.
  std::ranges::stable_sort(request.containers, std::greater(),
                           [](const ContainerRequest& one) { return std::pair(one.is_init, one.cpus); });
  return IsMisaligned(model.managers, request, free);
}

}  // namespace

void Apply(const TopologyChoice& choice, snapshot::Snapshot& snapshot) {
  if (!snapshot.kubelet_config) return;
  if (!choice.policy.empty()) snapshot.kubelet_config->topology_policy = choice.policy;
  if (!choice.scope.empty()) snapshot.kubelet_config->topology_scope = choice.scope;
}

std::vector<std::string> NotAdmittedAgain(const NodeModel& model) {
  std::vector<std::string> names;
  for (const Resident& resident : model.residents) {
    if (WouldBeRejected(model, resident)) names.push_back(resident.name);
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace estimator
