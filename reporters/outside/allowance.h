// Content that is set aside, or is for other nodes, still takes memory.
#pragma once

#include "base/error.h"
#include "reporters/contribution.h"

namespace reporters {

// For all files together, and again for all plugins.
inline constexpr size_t kMaxKeptBytes = 4 * kMaxOutsideBytes;

inline size_t KeptBytes(const Contribution& contribution) { return contribution.report ? contribution.weight->all : 0; }

// Small content always has room, so that large neighbours cannot keep it out.
inline void RequireRoom(size_t bytes, size_t of_others) {
  constexpr size_t kSmall = size_t{16} << 10U;
  if (bytes > kSmall && bytes + of_others > kMaxKeptBytes)
    Fail("together with the others it is larger than the limit of {} MiB", kMaxKeptBytes >> 20U);
}

}  // namespace reporters
