// The best of several passes of packing.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "estimator/packing/families.h"

namespace estimator {

struct Packing {
  Board board;  // It has no empty node of any kind.
  Manner manner;
  Findings findings;
  int64_t unplaced = 0;
  Bill bill;

  bool IsBetterThan(const Packing& other) const;
};

enum class Passes : uint8_t { kOne, kAll };

// The best leaves out the fewest pods, and then has the least bill. All the passes include the one.
Packing Pack(const Ground& ground, const std::shared_ptr<const Rules>& rules, Passes passes, const Progress& progress);

// The pods that are placed on nodes of that kind.
std::vector<Load> LoadsOn(const Board& board, size_t kind);

// How many nodes the board has of each site.
std::vector<int64_t> NodesBySite(const Board& board);

}  // namespace estimator
