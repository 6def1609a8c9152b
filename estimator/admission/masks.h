// Sets of NUMA nodes as the topology manager sees them, and searching them without listing every subset.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace estimator {

// Bit i is the machine's i-th NUMA node in order of id, so masks compare as the kubelet's do.
using Mask = uint64_t;
inline constexpr size_t kMaxNumaNodes = 64;

inline Mask Bit(size_t node) { return Mask{1} << node; }
inline int Width(Mask mask) { return std::popcount(mask); }
inline size_t Lowest(Mask mask) { return static_cast<size_t>(std::countr_zero(mask)); }
inline bool Within(Mask part, Mask whole) { return (part & ~whole) == 0; }

// Bounds a search by a count of steps and not by a clock, so that the same question always gets the same answer.
class Effort {
 public:
  explicit Effort(int64_t steps) : left_(steps) {}

  // False once it is used up.
  bool Spend(int64_t steps = 1) {
    left_ -= steps;
    return left_ >= 0;
  }
  int64_t left() const { return left_; }
  bool exhausted() const { return left_ < 0; }

 private:
  int64_t left_;
};

// An amount that counts toward any mask that has one of its nodes.
struct Supply {
  Mask nodes = 0;
  int64_t amount = 0;
};

struct Need {
  int64_t amount = 0;
  std::vector<Supply> supply;
};

bool Covers(Mask mask, std::span<const Need> needs);

// Visits, in ascending order, each mask of `width` nodes within `universe` that covers the needs, until `visit`
// returns false or the effort is used up. Branches that cannot cover are never entered.
void ForEachCovering(Mask universe, int width, std::span<const Need> needs, Effort& effort,
                     const std::function<bool(Mask)>& visit);

// The narrowest, and of those the smallest, mask between `required` and `universe` that covers the needs; 0 if none.
// Once the effort is used up it is some covering mask.
Mask NarrowestCovering(Mask universe, Mask required, std::span<const Need> needs, Effort& effort);

}  // namespace estimator
