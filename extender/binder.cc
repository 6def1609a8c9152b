#include "extender/binder.h"

#include <fmt/core.h>

#include <utility>

namespace extender {
namespace {

// Most waits end with a change of the node. This is for the rest, such as a watch that resumes.
constexpr Duration kLookAgain(100);

}  // namespace

void Binder::Bind(BindRequest request, Reply reply) {
  Waiting waiting{.request = std::move(request), .reply = std::move(reply), .deadline = loop_.Now() + kLongestWait};
  const UnboundPod* const pod = state_.FindUnbound(waiting.request.uid);
  if (pod != nullptr && (!pod->pod || !MayTouchManagers(*pod->pod))) {
    const auto slot = unordered_.emplace(unordered_.end());
    Send(std::move(waiting), /*assume=*/false, *slot, [this, slot] { unordered_.erase(slot); });
    return;
  }
  const std::string node = waiting.request.node;
  queues_[node].waiting.push_back(std::move(waiting));
  Advance(node);
}

// Through the loop, since the state is in the middle of its change.
void Binder::OnChange(const std::string& node) {
  if (const auto queue = queues_.find(node); queue != queues_.end())
    queue->second.timer = loop_.After({}, [this, node] { Advance(node); });
}

Binder::Decision Binder::Decide(Waiting& next) {
  using Kind = Decision::Kind;
  const BindRequest& request = next.request;
  if (const TrackedNode* node = state_.NodeOfPod(request.uid)) {
    if (node->name() == request.node) return {Kind::kAlreadyBound};
    return {Kind::kRefuse, "the pod is bound to " + node->name() + " already"};
  }
  const UnboundPod* const pod = state_.FindUnbound(request.uid);
  if (pod == nullptr) return {Kind::kWait, "the extender has not seen the pod"};
  if (!pod->pod || !MayTouchManagers(*pod->pod)) return {Kind::kBind};
  if (!is_current_()) return {Kind::kWait, "the extender's view of the cluster is not current"};
  if (state_.IsInFlight(request.uid)) return {Kind::kWait, "an earlier bind of the pod may have been carried out"};
  try {
    return Judge(*pod, next);
  } catch (const std::exception&) {
    ++counts_.unjudged;  // The filter has failed on it too, and has said why.
    return {Kind::kBindAndAssume};
  }
}

Binder::Decision Binder::Judge(const UnboundPod& pod, Waiting& next) {
  using Kind = Decision::Kind;
  const Ruling& ruling = state_.NodeNamed(next.request.node).Rule(*shapes_.ShapeOf(*pod.pod), pod.uid, loop_.Now());
  if (ruling.in_doubt) {
    if (!std::exchange(next.has_waited, true)) ++counts_.waited;
    return {Kind::kWait, next.request.node + " has not yet published what its newest pods hold"};
  }
  if (!ruling.passes())
    return {Kind::kRefuse,
            fmt::format("{} has changed since the pod was filtered: 1 {}", next.request.node, ruling.reason)};
  if (ruling.kind == Ruling::Kind::kUnjudged) ++counts_.unjudged;
  return {Kind::kBindAndAssume};
}

void Binder::Advance(const std::string& node) {
  using Kind = Decision::Kind;
  Queue& queue = queues_[node];
  while (!queue.waiting.empty()) {
    const Decision decision = queue.binding
                                  ? Decision{Kind::kWait, "an earlier pod's bind to " + node + " has no answer yet"}
                                  : Decide(queue.waiting.front());
    if (decision.kind == Kind::kWait && loop_.Now() < queue.waiting.front().deadline) {
      queue.timer = loop_.After(kLookAgain, [this, node] { Advance(node); });
      return;
    }
    Waiting next = std::move(queue.waiting.front());
    queue.waiting.pop_front();
    if (decision.kind == Kind::kBind || decision.kind == Kind::kBindAndAssume) {
      Send(std::move(next), decision.kind == Kind::kBindAndAssume, queue.binding, [this, node] {
        queues_.at(node).binding.reset();
        Advance(node);
      });
    } else {
      ++(decision.kind == Kind::kAlreadyBound ? counts_.bound : counts_.refused);
      next.reply(decision.why);
    }
  }
  if (!queue.binding) queues_.erase(std::string(node));
}

// `then` is called once the binding has ended, and must empty the slot.
void Binder::Send(Waiting next, bool assume, io::Pending& slot, std::function<void()> then) {
  const BindRequest& request = next.request;
  if (assume) state_.Assume(request.uid, state_.NodeNamed(request.node), loop_.Now());
  const auto on_end = [this, request, assume, reply = std::move(next.reply), then = std::move(then)](
                          Binding::Outcome outcome, const Problem& problem) {
    using Outcome = Binding::Outcome;
    const TrackedNode* const shown_on = state_.NodeOfPod(request.uid);
    if (shown_on != nullptr && shown_on->name() == request.node) outcome = Outcome::kBound;
    // One whose outcome is unknown counts as done, until the watch says or the time for it has run out.
    if (outcome == Outcome::kNotBound && assume) state_.Forget(request.uid);
    if (outcome == Outcome::kBound) {
      ++counts_.bound;
    } else {
      ++(outcome == Outcome::kUnknown ? counts_.unknown : counts_.failed);
    }
    reply(outcome == Outcome::kBound ? "" : problem.Text());
    then();
  };
  slot = std::make_unique<Binding>(loop_, client_, request, kLongestBinding, on_end);
}

}  // namespace extender
