#pragma once

#include <optional>

#include "base/format/json.h"
#include "estimator/fit/fit.h"

namespace estimator {

Json ToJson(const FitAnswer& answer, WallTime now);

std::optional<double> AgeInSeconds(std::optional<WallTime> read_at, WallTime now);

Json ToJson(const Preference& preference);
Json ToJson(const PassedOver& object);
Json AmountJson(std::string_view resource, int64_t amount);

}  // namespace estimator
