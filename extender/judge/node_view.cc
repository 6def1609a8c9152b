#include "extender/judge/node_view.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "estimator/judge/demand.h"
#include "estimator/judge/unlisted_pods.h"

namespace extender {
namespace {

using estimator::NodeModel;

// The kubelet keeps an init container's memory until the next container starts. The model lets go of it at once.
bool PinsInitMemory(const NodeModel& model, const kube::Pod& pod) {
  return model.managers.static_memory &&
         std::ranges::count(pod.containers, kube::Container::Role::kInit, &kube::Container::role) > 0 &&
         WouldHoldSomething(model, pod);
}

// A CNR has only each pod's total, so what exceeds its lasting containers' memory may be in any of its blocks.
void AddInitMemory(const NodeModel& model, const estimator::Resident& resident,
                   std::vector<estimator::Resident>& leavers) {
  const estimator::PodRequest request = DemandOf(model, *resident.pod).of_managers;
  if (request.pool) return;
  std::vector<int64_t> excess(model.managers.memory_types.size());
  for (const estimator::PinnedMemory& block : resident.held.memory) excess[block.type] += block.bytes;
  for (const estimator::ContainerRequest& container : request.containers) {
    if (container.is_init) continue;
    for (const estimator::ResourceAmount& wanted : container.memory) excess[wanted.index] -= wanted.amount;
  }
  for (estimator::PinnedMemory block : resident.held.memory) {
    block.bytes = std::min(block.bytes, excess[block.type]);
    if (block.bytes > 0) leavers.push_back({.held = {.memory = {block}}});
  }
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
  const auto pins_init_memory = [&](const auto& pod) { return PinsInitMemory(model, *pod); };
  return !view.leavers.empty() || order_unknown || std::ranges::any_of(model.simulated, pins_init_memory) ||
         std::ranges::any_of(model.caveats, is_about_replay) || !std::ranges::all_of(model.simulated, has_place);
}

}  // namespace

void NodeView::SetModel(std::shared_ptr<const NodeModel> value) {
  model = std::move(value);
  terms = TermsOf(*model);
  tally = TallyOf(model->managers, model->state.free);
  leeway = estimator::Leeway(*model, model->state);
}

NodeView ViewOf(const fleet::NodeParts& parts, cnr::AdmissionDecoder& decoder, fleet::LayoutPool& layouts) {
  NodeView view{.problem = fleet::WhyUnknown(parts)};
  if (!parts.node.node || !parts.cnr || !parts.cnr->state) return view;
  // Even a stale state tells which managers the node has.
  fleet::Member member = MemberOf(fleet::LastKnownRecordOf(parts, {}, decoder), layouts);
  if (!member.known()) {
    view.standing = Standing::kStale;
    view.problem = std::move(member.unknown);
    return view;
  }
  view.standing = view.problem.empty() ? Standing::kCurrent : Standing::kStale;
  view.SetModel(std::move(member.model));
  for (const estimator::Resident& resident : view.model->residents) {
    if (resident.held.empty()) continue;
    if (MayHaveLeft(resident)) view.leavers.push_back(resident);
    if (!MayHaveLeft(resident) && PinsInitMemory(*view.model, *resident.pod))
      AddInitMemory(*view.model, resident, view.leavers);
  }
  view.replay_in_doubt = IsReplayInDoubt(view);
  return view;
}

}  // namespace extender
