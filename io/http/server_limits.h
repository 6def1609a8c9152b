#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "base/time.h"

namespace io {

inline constexpr size_t kMaxHeaderBytes = 8192;
inline constexpr size_t kMaxBodyBytes = size_t{1} << 20U;
// A body above this is large.
inline constexpr size_t kSmallBodyBytes = 8192;

// What bounds a server's memory and descriptors, whatever its clients do.
struct ServerLimits {
  // Not counting those who wait for a slow answer. One more takes the place of the one that has been quiet longest.
  size_t clients = 64;
  // Slow requests that wait for the worker. One more is refused with a 503.
  size_t slow_requests = 64;
  size_t body_bytes = kMaxBodyBytes;
  // In memory at once. The other clients wait with theirs unread.
  size_t large_bodies = 4;
  // For a client to send a large body while another waits to.
  Duration longest_turn = std::chrono::seconds(2);
  // For a client to send a whole request, idle time before it included, or to read an answer.
  Duration patience = std::chrono::seconds(60);
};

// Names one connection, and no other after it.
enum class ClientId : uint64_t {};

}  // namespace io
