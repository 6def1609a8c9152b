#include "io/pacing.h"

#include <random>

namespace io {

Duration Backoff::Next() {
  const Duration delay = RandomBetween(next_ / 2, next_);
  next_ = std::min(next_ * 2, cap_);
  return delay;
}

Duration RateLimit::Wait(Instant now) const {
  return std::max(Duration::zero(), std::chrono::ceil<Duration>(rested_ - slack_ - now));
}

Duration RandomBetween(Duration low, Duration high) {
  static thread_local std::minstd_rand engine(std::random_device{}());
  return Duration(std::uniform_int_distribution(low.count(), high.count())(engine));
}

}  // namespace io
