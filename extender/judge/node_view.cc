#include "extender/judge/node_view.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "estimator/judge/unlisted_pods.h"

namespace extender {
namespace {

using estimator::NodeModel;

// All that DemandOf reads of a model.
std::string TermsOf(const NodeModel& model) {
  const estimator::Managers& managers = model.managers;
  const kube::KubeletFeatures& features = model.features;
  const auto& drivers = model.snapshot.dra_drivers;
  std::string terms =
      fmt::format("{:d}{:d}{:d}{:d}{:d}{:d}{:d} {}", managers.static_cpus, managers.static_memory, managers.pod_scope,
                  features.pod_level_managers, features.compares_taint_values, features.dra_backs_extended_resources,
                  drivers && drivers->empty(), fmt::join(managers.memory_types, ","));
  for (const estimator::DeviceResource& resource : managers.device_resources) terms += " +" + resource.name;
  for (const estimator::NodeResource& resource : model.resources)
    terms += fmt::format(" {}{:d}{:d}", resource.name, resource.allocatable == 0, resource.by_kubelet);
  return terms;
}

bool IsReplayInDoubt(const NodeView& view) {
  const NodeModel& model = *view.model;
  if (model.simulated.empty()) return false;
  const auto is_about_replay = [](const estimator::Caveat& caveat) {
    return caveat.code == estimator::CaveatCode::kDevicesGuessed ||
           caveat.code == estimator::CaveatCode::kSearchCutShort;
  };
  const auto arrival = [](const auto& pod) { return pod->arrival; };
  const bool order_unknown = std::ranges::adjacent_find(model.simulated, {}, arrival) != model.simulated.end();
  // A pod that the model rejects may still be admitted, and one that runs has got a place that the model did not find.
  const auto has_place = [&](const std::shared_ptr<const kube::Pod>& pod) {
    const auto resident = std::ranges::find(model.residents, pod, &estimator::Resident::pod);
    return resident != model.residents.end() && !resident->held.empty();
  };
  return !view.leavers.empty() || order_unknown || std::ranges::any_of(model.caveats, is_about_replay) ||
         !std::ranges::all_of(model.simulated, has_place);
}

}  // namespace

NodeView ViewOf(const fleet::NodeParts& parts, cnr::AdmissionDecoder& decoder, fleet::LayoutPool& layouts) {
  NodeView view{.problem = fleet::WhyUnknown(parts)};
  if (!parts.node.node || !parts.cnr || !parts.cnr->state) return view;
  // Even a stale state tells which managers the node has.
  fleet::Member member = MemberOf(fleet::LastKnownRecordOf(parts, {}, decoder), layouts);
  if (!member.known()) {
    view.problem = std::move(member.unknown);
    return view;
  }
  view.standing = view.problem.empty() ? Standing::kCurrent : Standing::kStale;
  view.model = std::move(member.model);
  view.terms = TermsOf(*view.model);
  for (const estimator::Resident& resident : view.model->residents) {
    if (MayHaveLeft(resident) && !resident.held.empty()) view.leavers.push_back(&resident);
  }
  view.replay_in_doubt = IsReplayInDoubt(view);
  return view;
}

}  // namespace extender
