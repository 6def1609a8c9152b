#pragma once

#include <cstdint>

namespace topology {

// What std::popcount gives. For a baseline x86-64 that is a call into libgcc, which was a twentieth of a fit query.
constexpr int CountBits(uint64_t word) {
  constexpr uint64_t kEachByte = 0x0101010101010101;
  const uint64_t by_pair = word - ((word >> 1U) & (0x55 * kEachByte));
  const uint64_t by_nibble = (by_pair & (0x33 * kEachByte)) + ((by_pair >> 2U) & (0x33 * kEachByte));
  const uint64_t by_byte = (by_nibble + (by_nibble >> 4U)) & (0x0f * kEachByte);
  return static_cast<int>((by_byte * kEachByte) >> 56U);  // The top byte is the sum of all.
}

}  // namespace topology
