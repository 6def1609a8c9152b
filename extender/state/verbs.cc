#include "extender/state/verbs.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "estimator/judge/unlisted_pods.h"
#include "extender/judge/victims.h"

namespace extender {
namespace {

Json AllPass(const NodesRequest& request) {
  return ToJson(FilterAnswer{.passed = {request.nodes.begin(), request.nodes.end()}});
}

bool MayGetRoom(const NodeView& node) {
  return node.standing != Standing::kCurrent || std::ranges::any_of(node.model->residents, estimator::MayHaveLeft);
}

}  // namespace

Json Verbs::Filter(const NodesRequest& request, Instant now) {
  state_.NoteUnbound(request.pod, now);
  if (!request.pod.pod) {
    ++unjudged_.unreadable;
    complain_(fmt::format("{}/{} passes unjudged, as it cannot be read: {}", request.pod.name_space, request.pod.name,
                          request.pod.problem.Text()));
  }
  if (!NeedsJudging(request.pod)) return AllPass(request);
  try {
    return FilterByRulings(request, now);
  } catch (const std::exception& error) {
    NoteFailure(request.pod, error);
    return AllPass(request);
  }
}

Json Verbs::FilterByRulings(const NodesRequest& request, Instant now) {
  const std::shared_ptr<PodShape> shape = shapes_.ShapeOf(*request.pod.pod);
  FilterAnswer answer;
  answer.passed.reserve(request.nodes.size());
  std::vector<bool> refused_on;
  for (const std::string& name : request.nodes) {
    TrackedNode& node = state_.NodeNamed(name);
    const Ruling& ruling = node.Rule(*shape, request.pod.uid, now);
    if (ruling.passes()) {
      answer.passed.emplace_back(name);
      continue;
    }
    if (refused_on.size() <= node.number()) refused_on.resize(node.number() + 1);
    refused_on[node.number()] = true;
    // Where the totals fit, the scheduler finds no victim, and takes that for an error unless the node is unresolvable.
    // But a pod whose nominated node is unresolvable preempts again, while its victims are still terminating.
    const bool awaits_victims = name == request.pod.nominated_node && MayGetRoom(node.View(now));
    (awaits_victims ? answer.failed : answer.unresolvable).emplace_back(name, ruling.reason);
  }
  waiting_.Note(request.pod.uid, shape, std::move(refused_on));
  return ToJson(answer);
}

Json Verbs::Prioritize(const NodesRequest& request, Instant now) {
  Json answer = Json::Array();
  if (!NeedsJudging(request.pod) || request.nodes.empty()) return answer;
  std::vector<int> scores;
  scores.reserve(request.nodes.size());
  try {
    const std::shared_ptr<PodShape> shape = shapes_.ShapeOf(*request.pod.pod);
    for (const std::string& name : request.nodes) {
      TrackedNode* const node = state_.FindNode(name);
      scores.push_back(node == nullptr ? 0 : node->Rule(*shape, request.pod.uid, now).score);
    }
  } catch (const std::exception& error) {
    NoteFailure(request.pod, error);
    return answer;
  }
  // Only the differences count, and a node that is left out gets 0. That spares the scheduler most of its decoding.
  const int lowest = std::ranges::min(scores);
  for (size_t i = 0; i < scores.size(); ++i) {
    if (scores[i] > lowest) answer.Push(Json::Object().Add("Host", request.nodes[i]).Add("Score", scores[i] - lowest));
  }
  return answer;
}

Json Verbs::Preempt(PreemptRequest request, bool watches_are_current, Instant now) {
  if (!NeedsJudging(request.pod)) return ToJson(request.victims);
  VictimsByNode chosen;
  if (!watches_are_current) return ToJson(chosen);  // Nobody is evicted on a guess.
  try {
    const kube::Pod pod = AsCandidate(*request.pod.pod);
    for (const auto& [name, proposed] : request.victims) {
      TrackedNode& node = state_.NodeNamed(name);
      const auto nominees = node.NomineesBefore(request.pod.uid, pod.priority.value_or(0));
      if (auto victims = VictimsFor(node.View(now), pod, proposed, nominees, state_.budgets(), state_.leniency()))
        chosen[name] = std::move(*victims);
    }
  } catch (const std::exception& error) {
    NoteFailure(request.pod, error);
    chosen = std::move(request.victims);
  }
  return ToJson(chosen);
}

void Verbs::DeferTurnedAway() {
  state_.ForEachUnbound([this](const UnboundPod& pod) {
    if (pod.turned_away && NeedsJudging(pod)) waiting_.Defer(pod.uid);
  });
}

void Verbs::NoteFailure(const UnboundPod& pod, const std::exception& error) {
  ++unjudged_.failed;
  complain_(fmt::format("{}/{} passes unjudged, as judging it has failed: {}", pod.name_space, pod.name, error.what()));
}

}  // namespace extender
