#pragma once

#include <cstdint>
#include <optional>

#include "base/error.h"
#include "base/health.h"
#include "base/time.h"

namespace sources {

// A Health that follows its attempts only once their outcome has lasted a second. A kubelet that restarts, or crashes
// in a loop, would otherwise have each of its moments published.
class DebouncedHealth {
 public:
  enum class State : uint8_t {
    kUntried,
    kGood,
    kFaltering,  // Attempts fail, and the health is still good.
    kFailing,
    kRecovering,  // Attempts succeed, and the health is still bad.
  };

  struct Attempt {
    Problem problem;  // Empty for a success.
    Instant at;
    WallTime wall_time;
    // Whether a last good value stands meanwhile. If not, there is nothing to shield, and the health follows at once.
    bool has_good_value = false;
  };

  struct Outcome {
    bool news = false;                  // The health has changed.
    std::optional<Instant> confirm_at;  // An attempt at this time will settle a turn that is held back.
  };

  Outcome Record(const Attempt& attempt);

  State state() const;
  const Health& health() const { return health_; }

 private:
  bool MayReword(const Attempt& attempt) const;

  Health health_;
  bool last_failed_ = false;
  Instant turned_at_;  // When successes last turned into failures, or the reverse.
  Instant worded_at_;  // When the health's problem last changed.
};

}  // namespace sources
