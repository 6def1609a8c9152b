// Packing with each pod's preferences taken as requirements, for as long as that keeps no pod out.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "estimator/packing/packer.h"

namespace estimator {

struct PreferredPacking {
  Packing packing;
  std::optional<int64_t> nodes_without_preferences;  // Set where ignoring them would take fewer.
};

// `items` are the ground's, which has kinds alone. It records in each what it has given up.
PreferredPacking PackWithPreferences(const Ground& ground, std::vector<Item>& items, const Progress& progress);

// How many preferences must go, heaviest first and a PreferNoSchedule taint last, until the rest are all met.
int64_t StepsOfRelaxation(const Item& item);

}  // namespace estimator
