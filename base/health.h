#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <utility>

#include "base/time.h"

// How reading one source goes.
struct Health {
  std::string name;
  std::string error;  // Empty unless failing. It stays the same while its cause does, since it is published.
  std::optional<WallTime> last_success;

  bool Tried() const { return last_success || !error.empty(); }
  bool Good() const { return last_success && error.empty(); }

  // Each returns whether that is news.
  bool Succeeded() {
    const bool news = !Good();
    error.clear();
    last_success = std::chrono::system_clock::now();
    return news;
  }
  bool Failed(const std::string& message) { return std::exchange(error, message) != message; }
};
