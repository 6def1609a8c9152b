#include "agent/desired_objects.h"

#include <algorithm>

#include "cnr/conditions.h"
#include "cnr/report_json.h"
#include "cnr/upload/nrt.h"
#include "reporters/builtin/reporter.h"

namespace agent {
namespace {

// Null unless the kubelet has just been read, and reported on.
const cnr::Report* CurrentKubeletReport(std::span<const reporters::Outcome> outcomes,
                                        const snapshot::Snapshot& snapshot) {
  const Health* source = HealthOf(snapshot, snapshot::Source::kKubelet);
  if (!snapshot.kubelet || (source != nullptr && !source->Good())) return nullptr;
  const auto outcome = std::ranges::find(outcomes, reporters::kKubeletReporter, &reporters::Outcome::name);
  return outcome != outcomes.end() && outcome->health.Good() ? outcome->report.get() : nullptr;
}

}  // namespace

cnr::Condition RunningCondition() { return {.status = "True", .reason = "Running"}; }

cnr::Condition StoppedCondition() {
  return {
      .status = "False", .reason = "Stopped", .message = "the agent has stopped, so this object may be out of date"};
}

DesiredCnr NextCnr(const DesiredCnr& last, cnr::Report merged, const cnr::Condition& agent_ready,
                   const snapshot::Snapshot& snapshot, WallTime now) {
  cnr::SetCondition(merged.conditions, "AgentReady", agent_ready);
  cnr::StampConditions(merged.conditions, last.report ? last.report->conditions : cnr::Conditions(), FormatTime(now));
  const std::string node_uid = snapshot.node ? snapshot.node->uid : "";
  if (last.report && merged == *last.report && node_uid == last.object->node_uid) return last;
  auto object = std::make_shared<const cnr::DesiredObject>(
      cnr::DesiredObject{.object = cnr::ToJson(merged, snapshot.node_name),
                         .node_uid = node_uid,
                         .allocations_unknown = merged.allocations_unknown,
                         .policy_unknown = snapshot.HasKubelet() && !merged.topology_policy});
  return {std::make_shared<const cnr::Report>(std::move(merged)), std::move(object)};
}

std::shared_ptr<const cnr::DesiredObject> NextNrt(const std::shared_ptr<const cnr::DesiredObject>& last,
                                                  std::span<const reporters::Outcome> outcomes,
                                                  const snapshot::Snapshot& snapshot, cnr::InformerMode mode) {
  if (!snapshot.node) return nullptr;
  const cnr::Report* of_kubelet = CurrentKubeletReport(outcomes, snapshot);
  // This object has no condition to carry a doubt. An old fingerprint makes the plugin keep its own reservation.
  const bool awaits_katalyst = snapshot.has_katalyst_allocator && !snapshot::PinnedUnseen(snapshot).empty();
  if (of_kubelet == nullptr || awaits_katalyst) return last;
  cnr::DesiredObject next{.object = cnr::NrtJson(snapshot, *of_kubelet, mode), .node_uid = snapshot.node->uid};
  if (last && last->object == next.object && last->node_uid == next.node_uid) return last;
  return std::make_shared<const cnr::DesiredObject>(std::move(next));
}

}  // namespace agent
