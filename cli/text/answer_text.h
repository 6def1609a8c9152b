// Pieces that the text of `fit` and of `estimate` share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/text/page.h"
#include "estimator/fit/relaxation.h"
#include "estimator/manifests/workloads.h"

namespace cli {

// "3.2 s old", or "imagined".
std::string AgeText(std::optional<WallTime> read_at, WallTime now);
std::string PreferenceText(const estimator::Preference& preference);
void AddPassedOver(const std::vector<estimator::PassedOver>& objects, Page& page);

}  // namespace cli
