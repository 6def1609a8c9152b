// The JSON of a fit, whose members docs/fit.md lists, and the parts of it that an estimate has too.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/format/json.h"
#include "estimator/fit/fit.h"

namespace estimator {

Json ToJson(const FitAnswer& answer, WallTime now);

// To the millisecond, and never negative.
std::optional<double> AgeInSeconds(std::optional<WallTime> read_at, WallTime now);

// The members `caveats` and `caveatCodes`, which are in the same order.
Json CaveatTextsJson(const std::vector<Caveat>& caveats);
Json CaveatCodesJson(const std::vector<Caveat>& caveats);

Json ToJson(const Preference& preference);
Json ToJson(const EvictionAdvice& advice);
Json ToJson(const PassedOver& object);
// The members `caveats` and `caveatCodes`. They begin with one for each object whose pods were not counted.
void AddCaveats(std::vector<Caveat> caveats, const std::vector<PassedOver>& passed_over, Json& json);
// The requests of a pod, and of each of its containers.
Json SizeJson(const kube::Pod& pod);
Json AmountJson(std::string_view resource, int64_t amount);

}  // namespace estimator
