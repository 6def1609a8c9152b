#include "estimator/fit/audit.h"

#include <optional>
#include <set>
#include <utility>

#include "base/error.h"
#include "estimator/node/preparation.h"

namespace estimator {
namespace {

// The kubelet may be quicker than our watch, so the pod and those bound after it are taken off the node again.
snapshot::Snapshot NodeBefore(const kube::Pod& pod, snapshot::Snapshot snapshot) {
  std::set<std::string> later;  // UIDs.
  for (const auto& other : snapshot.pods) {
    const bool bound_later = other->arrival > pod.arrival && other->static_uid.empty();
    if (other->uid == pod.uid || bound_later) later.insert(other->uid);
  }
  std::erase_if(snapshot.pods, [&](const auto& other) { return later.contains(other->uid); });

  auto state = std::make_shared<kube::KubeletState>(*snapshot.kubelet);
  const auto is_later = [&](const kube::Holder& holder) { return later.contains(holder.uid); };
  for (const kube::Holder& holder : state->holders) {
    if (!is_later(holder)) continue;
    const kube::Holding total = kube::TotalOf(holder);
    for (const kube::MemoryBlock& block : total.memory) kube::Release(block, state->memory);
  }
  std::erase_if(state->holders, is_later);
  snapshot.kubelet = std::move(state);
  return snapshot;
}

// Nothing if the node's state is unknown, where the model would not have answered either.
std::optional<FitAnswer> Predict(const std::shared_ptr<const kube::Pod>& pod, const snapshot::Snapshot& snapshot) {
  std::shared_ptr<const NodeModel> model;
  try {
    model = MakeModel(PrepareForJudging(NodeBefore(*pod, snapshot)));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUnavailable) throw;
    return std::nullopt;
  }
  Input input;
  input.workloads.push_back({.kind = "Pod", .pod = pod});
  return Fit(model, input);
}

// Nothing if the model has no prediction to compare.
std::optional<Finding> Compare(const std::shared_ptr<const kube::Pod>& pod, const std::string& kubelet_reason,
                               const snapshot::Snapshot& snapshot) {
  std::optional<FitAnswer> answer = Predict(pod, snapshot);
  if (!answer) return std::nullopt;
  const Verdict& verdict = answer->workloads.front().verdict;
  if (verdict.undecided) return std::nullopt;
  Finding finding{.pod = pod->FullName(), .kubelet_reason = kubelet_reason};
  finding.agreed = kubelet_reason == (verdict.rejection ? verdict.rejection->reason : "");
  finding.conclusive = answer->caveats.empty();
  finding.answer = std::move(*answer);
  return finding;
}

bool IsDecided(const kube::Pod& pod) { return pod.admitted || !pod.rejection.empty(); }

// A pod has its constraints only if it was seen before the kubelet acknowledged it.
bool CanBeJudged(const kube::Pod& pod) { return pod.constraints && !pod.unread_terms && pod.static_uid.empty(); }

}  // namespace

std::vector<Decision> DecisionTracker::Observe(const std::shared_ptr<const snapshot::Snapshot>& snapshot) {
  std::vector<Decision> decided;
  std::map<std::string, Decision> still_undecided;
  for (const auto& pod : snapshot->pods) {
    if (pod->acknowledged && undecided_.empty()) continue;
    auto known = undecided_.extract(pod->uid);
    if (IsDecided(*pod)) {
      if (!known || !snapshot->kubelet) continue;
      Decision& decision = decided.emplace_back(std::move(known.mapped()));
      decision.kubelet_reason = pod->rejection;
      decision.at_decision = snapshot;
    } else if (known) {
      still_undecided.insert(std::move(known));
    } else if (CanBeJudged(*pod) && snapshot->kubelet) {
      still_undecided[pod->uid] = {.pod = pod, .at_binding = snapshot};
    }
  }
  undecided_ = std::move(still_undecided);
  return decided;
}

std::optional<Finding> Check(const Decision& decision) {
  std::optional<Finding> at_binding = Compare(decision.pod, decision.kubelet_reason, *decision.at_binding);
  if (!at_binding || at_binding->agreed) return at_binding;
  // Another pod may have left between the binding and the decision.
  std::optional<Finding> at_decision = Compare(decision.pod, decision.kubelet_reason, *decision.at_decision);
  if (at_decision && at_decision->agreed) return at_decision;
  return at_binding;
}

}  // namespace estimator
