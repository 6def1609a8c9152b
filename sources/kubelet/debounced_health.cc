#include "sources/kubelet/debounced_health.h"

#include <chrono>

namespace sources {
namespace {

constexpr Duration kLasting = std::chrono::seconds(1);
// A kubelet fails in several ways on its way up, which takes about this long. One of them is enough to publish.
constexpr Duration kShortestWording = std::chrono::seconds(5);

}  // namespace

DebouncedHealth::Outcome DebouncedHealth::Record(const Attempt& attempt) {
  const bool failed = !attempt.problem.empty();
  if (failed != last_failed_) turned_at_ = attempt.at;
  last_failed_ = failed;

  const bool turning = state() == State::kFaltering || state() == State::kRecovering;
  const bool may_hold_back = attempt.has_good_value && health_.last_success;
  const Instant lasted_at = turned_at_ + kLasting;
  if (turning && may_hold_back && attempt.at < lasted_at) return {.confirm_at = lasted_at};

  if (!failed) return {.news = health_.Succeeded(attempt.wall_time)};
  if (state() == State::kFailing && !MayReword(attempt)) return {};
  const bool news = health_.Failed(attempt.problem);
  if (news) worded_at_ = attempt.at;
  return {.news = news};
}

DebouncedHealth::State DebouncedHealth::state() const {
  if (!health_.Tried()) return State::kUntried;
  if (health_.Good()) return last_failed_ ? State::kFaltering : State::kGood;
  return last_failed_ ? State::kFailing : State::kRecovering;
}

bool DebouncedHealth::MayReword(const Attempt& attempt) const {
  return !attempt.has_good_value || attempt.at - worded_at_ > kShortestWording;
}

}  // namespace sources
