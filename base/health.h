#pragma once

#include <optional>
#include <utility>

#include "base/error.h"
#include "base/time.h"

// How a task that is repeated goes, such as reading a source or running a reporter.
struct Health {
  Problem error;  // Empty unless failing. It stays the same while its cause does, since it is published.
  std::optional<WallTime> last_success;

  bool Tried() const { return last_success || !error.empty(); }
  bool Good() const { return last_success && error.empty(); }

  // Each returns whether that is news.
  bool Succeeded(WallTime now) {
    const bool news = !Good();
    error = {};
    last_success = now;
    return news;
  }
  bool Failed(const Problem& problem) { return std::exchange(error, problem) != problem; }
};
