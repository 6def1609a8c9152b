#pragma once

#include <optional>

#include "base/format/json.h"
#include "estimator/fit/fit.h"

namespace estimator {

kube::Json ToJson(const FitAnswer& answer, kube::WallTime now);

std::optional<double> AgeInSeconds(std::optional<kube::WallTime> read_at, kube::WallTime now);

kube::Json ToJson(const Preference& preference);
kube::Json ToJson(const PassedOver& object);
kube::Json AmountJson(std::string_view resource, int64_t amount);

}  // namespace estimator
