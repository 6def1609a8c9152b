#include "cli/text/answer_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "estimator/fit/fit_json.h"

namespace cli {
namespace {

std::string VictimLine(const estimator::Victim& victim) {
  std::vector<std::string> facts = {fmt::format("priority {}", victim.pod->priority.value_or(0))};
  if (victim.pod->local_storage) facts.emplace_back("has local storage");
  if (victim.pod->volume_claims) facts.emplace_back("has volume claims");
  if (victim.pod->resource_claims) facts.emplace_back("has resource claims");
  if (!victim.budgets) facts.emplace_back("disruption budgets unknown");
  for (const kube::Budget& budget : victim.budgets.value_or(std::vector<kube::Budget>()))
    facts.push_back("under the budget " + budget.name);
  return fmt::format("{} ({})", victim.pod->FullName(), fmt::join(facts, ", "));
}

}  // namespace

std::string AgeText(std::optional<WallTime> read_at, WallTime now) {
  const auto age = estimator::AgeInSeconds(read_at, now);
  if (!age) return "imagined";
  return *age < 7200 ? fmt::format("{:.1f} s old", *age) : fmt::format("{:.0f} h old", *age / 3600);
}

std::string PreferenceText(const estimator::Preference& preference) {
  return fmt::format("{} of weight {}: {}", NameOf(preference.kind), preference.weight, preference.term);
}

void AddPassedOver(const std::vector<estimator::PassedOver>& objects, Page& page) {
  if (!std::ranges::all_of(objects, &estimator::PassedOver::makes_pods)) page.Line("");
  for (const estimator::PassedOver& object : objects) {
    if (!object.makes_pods) page.Line(fmt::format("Passed over {} {}: {}", object.kind, object.name, object.reason));
  }
}

void AddNotCounted(const std::vector<estimator::PassedOver>& objects, Page& page) {
  for (const estimator::PassedOver& object : objects) {
    if (object.makes_pods) page.Line(fmt::format("NOT COUNTED: {} {}: {}", object.kind, object.name, object.reason));
  }
}

std::string SomeNames(const std::vector<std::string>& names, size_t most) {
  // "and 1 more" would be no shorter than the name.
  const size_t shown = names.size() <= most + 1 ? names.size() : most;
  return fmt::format("{}{}", fmt::join(std::span(names).first(shown), ", "),
                     shown < names.size() ? fmt::format(" and {} more", names.size() - shown) : "");
}

void AddSharedNotes(const NodesByText& notes, size_t node_count, Page& page) {
  for (const auto& [note, nodes] : notes)
    page.Line(nodes.size() == node_count ? note : fmt::format("{} ({})", note, SomeNames(nodes)));
}

void AddVictims(const estimator::EvictionAdvice& advice, Page& page) {
  for (const estimator::Victim& victim : advice.victims) page.Line(VictimLine(victim), 2);
  page.Field("Note", advice.notes);
}

}  // namespace cli
