#pragma once

#include <prometheus/histogram.h>

#include <atomic>
#include <functional>

#include "io/loop.h"

namespace agent {

// What the threads measure together, for as long as the process runs. Any thread may use it.
class Instruments {
 public:
  // `post` runs its argument on the event loop.
  explicit Instruments(std::function<void(std::function<void()>)> post) : post_(std::move(post)) {}

  // Each call leaves the loop a question, if none is waiting, so the loop need not wake while nobody asks.
  bool LoopIsStuck(Instant now);

  std::function<int64_t()> dropped_log_lines = [] { return 0; };
  prometheus::Histogram fit_seconds{{0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.01, 0.1, 1}};
  prometheus::Histogram lag_seconds{{0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30}};

 private:
  std::function<void(std::function<void()>)> post_;
  std::atomic<Instant> asked_;
  std::atomic<bool> waiting_ = false;
};

}  // namespace agent
