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

std::string AgeText(std::optional<WallTime> read_at, Moment moment) {
  const auto age = estimator::AgeInSeconds(read_at, moment.now);
  if (!age) return "a template";
  if (moment.is_live) return "live";
  const auto seconds = static_cast<int64_t>(*age);
  for (const auto& [length, unit] : {std::pair(86'400, "day"), {3600, "hour"}, {60, "minute"}}) {
    if (seconds >= int64_t{2} * length) return fmt::format("as of {} ago", Counted(seconds / length, unit));
  }
  return fmt::format("as of {} ago", Counted(seconds, "second"));
}

void ButClause::Add(const kube::Pod& pod, const estimator::Shortcomings& found) {
  is_unpinned_ = is_unpinned_ || IsUnpinnedByMistake(pod, found);
  may_be_split_ = may_be_split_ || found.is_split;
  is_split_ = is_split_ || (found.is_split && !found.by_chance);
}

std::string ButClause::Text() const {
  const std::string split = is_split_ ? "split over NUMA nodes" : "perhaps split over NUMA nodes";
  if (is_unpinned_) return may_be_split_ ? ", but not pinned, and " + split : ", but not pinned";
  return may_be_split_ ? ", but " + split : "";
}

bool IsUnpinnedByMistake(const kube::Pod& pod, const estimator::Shortcomings& found) {
  return !found.not_pinned.empty() && estimator::SeemsMeantToBePinned(pod);
}

std::vector<std::string> ShortcomingNotes(const estimator::Workload& workload, const estimator::Shortcomings& found) {
  std::vector<std::string> notes;
  if (IsUnpinnedByMistake(*workload.pod, found))
    notes.push_back(fmt::format("{} is not pinned, because {}", workload.Title(), found.not_pinned));
  if (found.is_split)
    notes.push_back(
        fmt::format("{} {} split: {}", workload.Title(), found.by_chance ? "may be" : "is", found.not_aligned));
  return notes;
}

void AddNotAdmittedAgain(const std::vector<std::string>& pods, Page& page) {
  page.Line("");
  if (pods.empty()) {
    page.Line("A kubelet that restarts with this policy would admit every running pod again.");
    return;
  }
  page.Line(fmt::format("A kubelet that restarts with this policy would reject {}:",
                        Counted(std::ssize(pods), "running pod")));
  for (const std::string& pod : pods) page.Line(pod, 2);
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
