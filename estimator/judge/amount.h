// Quantities as plain integers: millicores for CPU, and whole units for all else.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "kube/objects/quantity.h"

namespace estimator {

// Far above any machine, and far below overflow.
inline constexpr int64_t kLargestAmount = int64_t{1} << 52U;

// Holds the product of an amount and a count, or of two amounts.
__extension__ using Wide = __int128;

// From 0 to kLargestAmount, whatever the quantity.
int64_t ToAmount(std::string_view resource, const kube::Quantity& quantity);
kube::Quantity ToQuantity(std::string_view resource, int64_t amount);

// For a sum of any number of amounts, which stops where one more can still be added to it.
inline int64_t AddAmount(int64_t sum, int64_t amount) { return std::min(sum + amount, int64_t{1} << 62U); }

// Rounded for people, such as "124.9Gi".
std::string AmountText(std::string_view resource, int64_t amount);

}  // namespace estimator
