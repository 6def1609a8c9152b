#include "reporters/disagreements.h"

#include <algorithm>

#include "cnr/values.h"

namespace reporters {

std::vector<Disagreement> Disagreements(std::span<const Outcome> outcomes) {
  std::vector<Disagreement> found;
  if (std::ranges::none_of(outcomes, &Outcome::outside)) return found;
  std::map<std::string, std::pair<const Outcome*, std::string>> first;
  for (const Outcome& outcome : outcomes) {
    if (!outcome.report) continue;
    for (const auto& [path, value] : cnr::ValuesOf(*outcome.report)) {
      const auto& [winner, published] = first.try_emplace(path, &outcome, value).first->second;
      if (outcome.outside && published != value) found.push_back({path, winner->name, published, outcome.name, value});
    }
  }
  return found;
}

}  // namespace reporters
