#include "sources/kubelet/round_scheduler.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace sources {

RoundScheduler::RoundScheduler(io::Loop& loop, Handlers handlers) : loop_(loop), handlers_(std::move(handlers)) {}

void RoundScheduler::Want(Duration delay) {
  backoff_.Reset();
  WantBy(loop_.Now() + delay);
  if (state_ != State::kRunning) AwaitRound();
}

void RoundScheduler::EndRound(const FollowUp& follow_up) {
  if (follow_up.round_by) WantBy(*follow_up.round_by);
  if (follow_up.repeat) WantBy(loop_.Now() + backoff_.Next());
  if (wanted_at_) {
    AwaitRound();
  } else {
    state_ = State::kIdle;
    timer_ = loop_.After(follow_up.longest_idle, [this] { handlers_.on_idle_too_long(); });
  }
}

void RoundScheduler::WantBy(Instant time) { wanted_at_ = std::min(wanted_at_.value_or(time), time); }

void RoundScheduler::AwaitRound() {
  state_ = State::kDue;
  const Instant now = loop_.Now();
  const Duration delay = std::max(calls_.Wait(now), std::chrono::ceil<Duration>(*wanted_at_ - now));
  timer_ = loop_.After(delay, [this] { StartRound(); });
}

void RoundScheduler::StartRound() {
  state_ = State::kRunning;
  wanted_at_.reset();
  handlers_.start_round();
}

}  // namespace sources
