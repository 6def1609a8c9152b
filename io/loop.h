#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>

#include "base/time.h"

namespace io {

// Something that will call back. Destroying it cancels the call, and is safe from within the callback.
class Operation {
 public:
  Operation() = default;
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  virtual ~Operation() = default;
};
using Pending = std::unique_ptr<Operation>;

// The event loop, as the sources see it. One thread makes all calls and runs all callbacks, and no callback runs
// before the call that set it up has returned.
class Loop {
 public:
  enum class Direction : uint8_t { kRead, kWrite };

  Loop() = default;
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  virtual ~Loop() = default;

  virtual Instant Now() const = 0;
  [[nodiscard]] virtual Pending After(Duration delay, std::function<void()> callback) = 0;
  // Calls back for as long as the descriptor is ready. Cancel before closing it.
  [[nodiscard]] virtual Pending WhenReady(int fd, Direction direction, std::function<void()> callback) = 0;
  // Runs `work` on another thread, after all earlier work, and then calls back. `work` must not throw. It may still run
  // after it is cancelled, so it must own all that it uses.
  [[nodiscard]] virtual Pending InBackground(std::function<void()> work, std::function<void()> callback) = 0;
};

}  // namespace io
