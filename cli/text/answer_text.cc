#include "cli/text/answer_text.h"

#include <fmt/core.h>

#include "estimator/fit/fit_json.h"

namespace cli {

std::string AgeText(std::optional<WallTime> read_at, WallTime now) {
  const auto age = estimator::AgeInSeconds(read_at, now);
  if (!age) return "imagined";
  return *age < 7200 ? fmt::format("{:.1f} s old", *age) : fmt::format("{:.0f} h old", *age / 3600);
}

std::string PreferenceText(const estimator::Preference& preference) {
  return fmt::format("{} of weight {}: {}", NameOf(preference.kind), preference.weight, preference.term);
}

void AddPassedOver(const std::vector<estimator::PassedOver>& objects, Page& page) {
  if (!objects.empty()) page.Line("");
  for (const estimator::PassedOver& object : objects)
    page.Line(fmt::format("Passed over {} {}: {}", object.kind, object.name, object.reason));
}

}  // namespace cli
