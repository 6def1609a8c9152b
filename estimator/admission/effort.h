#pragma once

#include <cstdint>

namespace estimator {

// Bounds a search by a count of steps and not by a clock, so that the same question always gets the same answer.
// A search stops early only after Spend has returned false, and exhausted() is true from then on. So a result is exact
// unless the effort that it was given is exhausted afterwards.
class Effort {
 public:
  explicit Effort(int64_t steps) : left_(steps) {}

  // Returns whether the search may go on.
  bool Spend(int64_t steps = 1) {
    left_ -= steps;
    return !exhausted();
  }
  int64_t left() const { return left_; }
  bool exhausted() const { return left_ < 0; }

 private:
  int64_t left_;
};

}  // namespace estimator
