// Sets of NUMA nodes as the topology manager sees them: BitMask in pkg/kubelet/cm/topologymanager/bitmask/bitmask.go.
// A `size_t node` in this folder is a position among the machine's NUMA nodes in order of id, and never a NumaId.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>

#include "topology/count_bits.h"

namespace estimator {

// Bit i is the node at position i. The kubelet's bits are ids, but the order is the same, so masks compare alike.
using Mask = uint64_t;
inline constexpr size_t kMaxNumaNodes = 64;

inline Mask Bit(size_t node) { return Mask{1} << node; }
inline bool HasNode(Mask mask, size_t node) { return (mask & Bit(node)) != 0; }
// How many nodes it has.
inline int Width(Mask mask) { return topology::CountBits(mask); }
inline bool SpansNodes(Mask mask) { return (mask & (mask - 1)) != 0; }  // Whether it has more than one.
// The mask must not be empty.
inline size_t Lowest(Mask mask) { return static_cast<size_t>(std::countr_zero(mask)); }
inline bool Within(Mask part, Mask whole) { return (part & ~whole) == 0; }

// Fewer nodes, or as many and lower ones. Mirrors IsNarrowerThan.
inline bool IsNarrower(Mask a, Mask b) { return Width(a) == Width(b) ? a < b : Width(a) < Width(b); }

// The positions of a mask's nodes, lowest first: `for (const size_t node : NodesIn(mask))`.
class NodesIn {
 public:
  class Iterator {
   public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = size_t;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    explicit Iterator(Mask rest) : rest_(rest) {}
    size_t operator*() const { return Lowest(rest_); }
    Iterator& operator++() {
      rest_ &= rest_ - 1;  // Clears the lowest bit.
      return *this;
    }
    Iterator operator++(int) {
      const Iterator before = *this;
      ++*this;
      return before;
    }
    bool operator==(const Iterator&) const = default;

   private:
    Mask rest_ = 0;
  };

  explicit NodesIn(Mask mask) : first_(mask) {}
  Iterator begin() const { return first_; }
  static Iterator end() { return {}; }

 private:
  Iterator first_;
};

}  // namespace estimator
