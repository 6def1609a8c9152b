#include "extender/state/tracked_node.h"

#include <algorithm>
#include <utility>

namespace extender {
namespace {

// After every pod that a watch has shown.
constexpr uint64_t kFirstArrivalInFlight = uint64_t{1} << 62U;

auto HasUid(const std::string& uid) {
  return [&uid](const std::shared_ptr<const kube::Pod>& pod) { return pod->uid == uid; };
}

bool HoldsSomething(const estimator::NodeModel& model, const std::string& uid) {
  return std::ranges::any_of(model.residents, [&](const estimator::Resident& resident) {
    return resident.pod && resident.pod->uid == uid && !resident.held.empty();
  });
}

}  // namespace

bool TrackedNode::empty() const {
  return !exists() && !parts_.cnr && parts_.pods.empty() && unreadable_.empty() && in_flight_.empty() &&
         nominees_.empty();
}

void TrackedNode::Invalidate() {
  view_.reset();
  ruled_shapes_.fill(0);
}

bool TrackedNode::SetNode(fleet::PublishedNode node) {
  if (node == parts_.node) return false;
  parts_.node = std::move(node);
  Invalidate();
  return true;
}

bool TrackedNode::SetCnr(std::optional<fleet::PublishedCnr> cnr) {
  if (cnr == parts_.cnr) return false;
  parts_.cnr = std::move(cnr);
  // Its agent lives.
  unlisted_since_.clear();
  unreleased_since_.reset();
  Invalidate();
  return true;
}

const kube::Pod* TrackedNode::FindPod(const std::string& uid) const {
  const auto found = std::ranges::find_if(parts_.pods, HasUid(uid));
  return found == parts_.pods.end() ? nullptr : found->get();
}

bool TrackedNode::SetPod(std::shared_ptr<const kube::Pod> pod) {
  const bool had_other_form = Forget(pod->uid) || unreadable_.erase(pod->uid) > 0;
  const auto known = std::ranges::find_if(parts_.pods, HasUid(pod->uid));
  if (known == parts_.pods.end()) {
    parts_.pods.push_back(std::move(pod));
  } else if (**known != *pod || had_other_form) {
    *known = std::move(pod);
  } else {
    return false;
  }
  Invalidate();
  return true;
}

void TrackedNode::SetUnreadablePod(const std::string& uid, Problem problem) {
  Forget(uid);
  unreadable_[uid] = std::move(problem);
  Invalidate();
}

void TrackedNode::RemovePod(const std::string& uid, bool has_ended, Instant now) {
  // Which pods were simulated is in the view, which is seldom missing for long.
  if (const NodeView& view = View(now); view.model) {
    const kube::Pods& simulated = view.model->simulated;
    if (const auto pod = std::ranges::find_if(simulated, HasUid(uid)); pod != simulated.end()) {
      replay_has_gap_ = true;
      auto leaving = std::make_shared<kube::Pod>(**pod);
      leaving->terminating = true;
      if (!has_ended) deleted_.push_back({.pod = std::move(leaving), .until = now + kLifeAfterDeletion});
    } else if (has_ended && !unreleased_since_ && HoldsSomething(*view.model, uid)) {
      unreleased_since_ = now;
    }
  }
  Forget(uid);
  unreadable_.erase(uid);
  std::erase_if(parts_.pods, HasUid(uid));
  Invalidate();
}

void TrackedNode::Assume(const kube::Pod& pod, Instant now) {
  Forget(pod.uid);
  auto assumed = std::make_shared<kube::Pod>(pod);
  assumed->arrival = kFirstArrivalInFlight + ++binds_;
  in_flight_.push_back({.pod = std::move(assumed), .until = now + kLongestFlight});
  Invalidate();
}

bool TrackedNode::Forget(const std::string& uid) {
  if (std::erase_if(in_flight_, [&](const Passing& one) { return one.pod->uid == uid; }) == 0) return false;
  Invalidate();
  return true;
}

bool TrackedNode::HasInFlight(const std::string& uid) const {
  return std::ranges::any_of(in_flight_, HasUid(uid), &Passing::pod);
}

void TrackedNode::Nominate(const std::string& uid, const kube::Pod* pod) {
  if (pod != nullptr) {
    nominees_[uid] = std::make_shared<const kube::Pod>(AsCandidate(*pod));
  } else {
    nominees_.erase(uid);
  }
}

// As in the scheduler, only those of no lower priority count. Two equals that are both nominated here would each wait
// for the other, so their UIDs decide.
std::vector<const kube::Pod*> TrackedNode::NomineesBefore(const std::string& uid, int64_t priority) const {
  std::vector<const kube::Pod*> before;
  for (const auto& [other, pod] : nominees_) {
    const int64_t theirs = pod->priority.value_or(0);
    const bool wins_tie = other < uid || !nominees_.contains(uid);
    if (other != uid && !HasInFlight(other) && (theirs > priority || (theirs == priority && wins_tie)))
      before.push_back(pod.get());
  }
  return before;
}

bool TrackedNode::Age(Instant now, bool watches_are_current) {
  const auto is_over = [now](const Passing& one) { return one.until <= now; };
  size_t changes = std::erase_if(deleted_, is_over);
  if (watches_are_current) changes += std::erase_if(in_flight_, is_over);
  // While a watch is down, the lag may be our own.
  if (!watches_are_current && !IsLagging(now - std::chrono::seconds(1))) {
    for (auto& [uid, since] : unlisted_since_) since = now;
    if (unreleased_since_) unreleased_since_ = now;
  }
  if (view_ && view_->standing == Standing::kCurrent && IsLagging(now)) ++changes;
  if (changes > 0) Invalidate();
  return changes > 0;
}

bool TrackedNode::IsLagging(Instant now) const {
  return (unreleased_since_ && now - *unreleased_since_ > kLongestLag) ||
         std::ranges::any_of(unlisted_since_, [now](const auto& entry) { return now - entry.second > kLongestLag; });
}

void TrackedNode::NoteLag(Instant now) {
  std::map<std::string, Instant> still;
  for (const auto& pod : view_->model->simulated) {
    if (pod->acknowledged) still[pod->uid] = unlisted_since_.try_emplace(pod->uid, now).first->second;
  }
  unlisted_since_ = std::move(still);
}

void TrackedNode::MakeView(Instant now) {
  const size_t shown = parts_.pods.size();
  for (const std::vector<Passing>* list : {&deleted_, &in_flight_}) {
    for (const Passing& one : *list) parts_.pods.push_back(one.pod);
  }
  parts_.unread_pod = unreadable_.empty() ? Problem() : unreadable_.begin()->second;
  NodeView& view = view_.emplace(ViewOf(parts_, shared_.decoder, shared_.layouts));
  parts_.pods.resize(shown);
  if (!view.model) return;
  terms_ = shared_.terms.try_emplace(std::exchange(view.terms, {}), shared_.terms.size()).first->second;
  if (view.model->simulated.empty()) replay_has_gap_ = false;
  view.replay_in_doubt = view.replay_in_doubt || replay_has_gap_;
  NoteLag(now);
  if (view.standing == Standing::kCurrent && IsLagging(now)) {
    view.standing = Standing::kStale;
    view.problem = {.cause = "its CNR does not match the pods that run on it",
                    .fix = "check that its agent runs, and can write"};
  }
}

const NodeView& TrackedNode::View(Instant now) {
  if (!view_) MakeView(now);
  return *view_;
}

const Ruling& TrackedNode::Rule(PodShape& shape, const std::string& uid, Instant now) {
  const std::vector<const kube::Pod*> nominees = NomineesBefore(uid, shape.pod().priority.value_or(0));
  if (nominees.empty()) {
    if (auto* const known = std::ranges::find(ruled_shapes_, shape.id()); known != ruled_shapes_.end())
      return rulings_[static_cast<size_t>(known - ruled_shapes_.begin())];
  }
  const NodeView& view = View(now);
  Ruling ruling = RuleOn(view, view.model ? &shape.DemandOn(*view.model, terms_) : nullptr, nominees, shared_.leniency);
  if (!nominees.empty()) return beside_nominees_ = std::move(ruling);
  const size_t slot = next_slot_++ % kRulingsKept;
  ruled_shapes_[slot] = shape.id();
  return rulings_[slot] = std::move(ruling);
}

}  // namespace extender
