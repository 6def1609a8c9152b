// How long to wait before doing something again.
#pragma once

#include <algorithm>

#include "io/loop.h"

namespace io {

// Doubling delays. Each is drawn from the upper half of its range, so that a cluster's agents fall out of step.
class Backoff {
 public:
  Backoff(Duration first, Duration cap) : first_(first), cap_(cap), next_(first) {}

  Duration Next();
  void Reset() { next_ = first_; }

 private:
  Duration first_;
  Duration cap_;
  Duration next_;
};

// Lets `burst` actions through at once, and then one each `interval`.
class RateLimit {
 public:
  RateLimit(int burst, Duration interval) : interval_(interval), slack_(interval * (burst - 1)) {}

  // Zero if an action may start now.
  Duration Wait(Instant now) const;
  void Count(Instant now) { rested_ = std::max(rested_, now) + interval_; }

 private:
  Duration interval_;
  Duration slack_;
  Instant rested_;  // When the whole burst is available again.
};

Duration RandomBetween(Duration low, Duration high);

}  // namespace io
