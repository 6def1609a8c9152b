#include "reporters/disagreements.h"

#include <algorithm>
#include <map>

#include "cnr/values.h"

namespace reporters {

std::vector<Disagreement> Disagreements(std::span<const Outcome> outcomes) {
  std::vector<Disagreement> found;
  if (std::ranges::none_of(outcomes, &Outcome::IsOutside)) return found;
  struct Published {
    const Outcome* by;
    std::string value;
  };
  std::map<std::string, Published> published;  // By path.
  for (const Outcome& outcome : outcomes) {
    if (!outcome.report) continue;
    for (const auto& [path, value] : cnr::ValuesOf(*outcome.report)) {
      const Published& first = published.try_emplace(path, Published{.by = &outcome, .value = value}).first->second;
      if (!outcome.IsOutside() || first.value == value) continue;
      found.push_back(
          {.path = path, .winner = first.by->name, .published = first.value, .loser = outcome.name, .ignored = value});
    }
  }
  return found;
}

}  // namespace reporters
