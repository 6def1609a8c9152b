#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "base/time.h"
#include "io/loop.h"
#include "io/pacing.h"

namespace sources {

// Decides when the kubelet is asked. One round runs at a time, at the earliest time that anyone has wanted, and no
// sooner than the kubelet's rate limit allows.
class RoundScheduler {
 public:
  enum class State : uint8_t {
    kIdle,     // No round is wanted.
    kDue,      // One is, and waits for its time.
    kRunning,  // Until EndRound. What is wanted meanwhile gets a round of its own afterwards.
  };

  struct Handlers {
    std::function<void()> start_round;
    std::function<void()> on_idle_too_long;
  };

  // What a round that has ended asks for.
  struct FollowUp {
    bool repeat = false;              // Another, after a backoff that grows until the next call of Want.
    std::optional<Instant> round_by;  // Another, at this time at the latest.
    Duration longest_idle{};          // If no round is wanted: how long until `on_idle_too_long`.
  };

  RoundScheduler(io::Loop& loop, Handlers handlers);

  // Something has happened that needs a round within `delay`.
  void Want(Duration delay);
  // The running round has sent a call.
  void CountCall() { calls_.Count(loop_.Now()); }
  void EndRound(const FollowUp& follow_up);

  State state() const { return state_; }

 private:
  void WantBy(Instant time);
  void AwaitRound();
  void StartRound();

  io::Loop& loop_;
  Handlers handlers_;
  State state_ = State::kIdle;
  std::optional<Instant> wanted_at_;
  io::Backoff backoff_{Duration(10), Duration(3000)};
  // All of the kubelet's clients share 100 calls a second, in bursts of 10: DefaultQPS and DefaultBurstTokens in
  // pkg/kubelet/apis/podresources. We take half.
  io::RateLimit calls_{5, Duration(20)};
  io::Pending timer_;
};

}  // namespace sources
