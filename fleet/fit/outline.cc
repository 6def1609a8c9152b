#include "fleet/fit/outline.h"

#include <algorithm>
#include <utility>

#include "estimator/fit/fit.h"
#include "fleet/fit/census.h"

namespace fleet {

std::shared_ptr<const estimator::NodeModel> WithoutResidents(const estimator::NodeModel& full,
                                                             const std::function<bool(const kube::Pod&)>& matters) {
  static const auto no_holders = std::make_shared<const kube::KubeletState>();
  auto model = std::make_shared<estimator::NodeModel>(estimator::NodeModel{.snapshot = full.snapshot});
  model->features = full.features;
  model->managers = full.managers;
  model->resources = full.resources;
  model->state = full.state;
  model->caveats = full.caveats;
  model->snapshot.kubelet = no_holders;
  model->snapshot.pods = kube::Pods();
  model->state.pods = std::vector<const kube::Pod*>();
  for (const estimator::Resident& resident : full.residents) {
    if (!resident.pod || !matters(*resident.pod)) continue;
    model->snapshot.pods.push_back(resident.pod);
    model->state.pods.push_back(resident.pod.get());
  }
  return model;
}

Outline OutlineOf(size_t position, const Member& member, const estimator::Input& input, const Selection& selection) {
  Outline outline{
      .position = position, .name = member.name, .unknown = member.unknown, .selected = selection.Includes(member)};
  if (!member.model) return outline;
  outline.model = WithoutResidents(*member.model, [&](const kube::Pod& pod) {
    return std::ranges::any_of(input.workloads,
                               [&](const estimator::Workload& one) { return Census::Matters(pod, *one.pod); });
  });
  for (const estimator::Workload& workload : input.workloads)
    outline.pods.push_back(PodOnNode(*member.model, workload.pod));
  return outline;
}

}  // namespace fleet
