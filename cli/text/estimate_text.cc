#include "cli/text/estimate_text.h"

#include <fmt/format.h>

#include <map>

#include "cli/text/answer_text.h"
#include "estimator/fit/explanation_text.h"

namespace cli {
namespace {

using estimator::Estimate;
using estimator::Item;
using estimator::PlannedNodes;
using Texts = std::vector<std::string>;

constexpr size_t kLinesShown = 20;
constexpr size_t kNamesShown = 4;

Texts FirstOf(Texts texts, size_t shown) {
  if (texts.size() <= shown + 1) return texts;
  texts[shown] = fmt::format("{} more (see -o json)", texts.size() - shown);
  texts.resize(shown + 1);
  return texts;
}

std::string SomeNames(Texts names) { return fmt::to_string(fmt::join(FirstOf(std::move(names), kNamesShown), ", ")); }

std::string CostText(const Estimate& estimate) {
  return estimate.Cost() ? fmt::format("{}", *estimate.Cost()) : "unknown";
}

Texts GivenUpTexts(const Item& item) {
  Texts texts;
  for (const estimator::Preference& preference : item.GivenUp()) texts.push_back(PreferenceText(preference));
  for (const kube::Taint& taint : item.tolerated) texts.push_back("avoiding the taint " + kube::ToString(taint));
  return texts;
}

// Each remark once, with the workloads that it is about.
template <typename RemarksOf>
Texts Remarks(const Estimate& estimate, const RemarksOf& remarks_of) {
  std::map<std::string, Texts> titles;
  for (const std::vector<Item>* items : {&estimate.daemon_sets, &estimate.items}) {
    for (const Item& item : *items) {
      for (const std::string& remark : remarks_of(item)) titles[remark].push_back(item.workload.Title());
    }
  }
  Texts lines;
  for (auto& [remark, of] : titles) lines.push_back(fmt::format("{} ({})", remark, SomeNames(std::move(of))));
  return FirstOf(std::move(lines), kLinesShown);
}

void AddHeadline(const Estimate& estimate, WallTime now, Page& page) {
  const std::string like = fmt::format("like {} (data {})", estimate.name, AgeText(estimate.read_at, now));
  const int64_t left_out = estimate.UnplacedPods();
  const bool unknown = estimate.conclusion() == estimator::Conclusion::kUnknown;
  if (estimate.nodes == 0 && unknown) {
    page.Line("Unknown whether nodes " + like + " can run these pods");
    return;
  }
  if (estimate.nodes == 0) {
    page.Line(left_out > 0 ? "No number of nodes " + like + " can run these pods" : "No pod needs a node " + like);
    return;
  }
  page.Line(fmt::format(
      "{} {} for {}{}", Counted(estimate.nodes, "node"), like, Counted(estimate.placed, "pod"),
      left_out > 0 ? fmt::format("; {} more {}", left_out, unknown ? "may or may not fit" : "cannot be placed") : ""));
  page.Field("Lower bound", {fmt::format("{} ({})", estimate.bound.nodes, estimate.bound.reason)});
  if (estimate.price) page.Field("Cost", {fmt::format("{} at {} a node", CostText(estimate), *estimate.price)});
  if (const auto fewer = estimate.nodes_without_preferences)
    page.Field("Preferences", {fmt::format("are honoured; without them {} would do", Counted(*fewer, "node"))});
}

void AddPlan(const Estimate& estimate, Page& page) {
  std::vector<Page::Row> rows = {{"NODES", "PODS ON EACH"}};
  for (const PlannedNodes& nodes : estimate.plan) {
    if (rows.size() > kLinesShown) {
      rows.push_back({fmt::format("{} to {}", nodes.first, estimate.nodes), "see -o json"});
      break;
    }
    Texts pods;
    for (const estimator::Placement& some : nodes.pods)
      pods.push_back(fmt::format("{} x {}", some.count, estimate.items[some.item].workload.pod->FullName()));
    rows.push_back({nodes.count == 1 ? std::to_string(nodes.first)
                                     : fmt::format("{} to {}", nodes.first, nodes.first + nodes.count - 1),
                    SomeNames(std::move(pods))});
  }
  Texts everywhere;
  for (const estimator::Resident& resident : estimate.model->residents) everywhere.push_back(resident.name);
  for (const Item& item : estimate.daemon_sets) everywhere.push_back(item.workload.pod->FullName());
  if (!everywhere.empty()) rows.push_back({"all", SomeNames(std::move(everywhere))});
  page.Line("");
  page.Table(rows, 2);
}

// The mean over the nodes, since their sum can overflow.
template <typename UsesOf>
void AddUseRows(const Estimate& estimate, const std::string& place, const UsesOf& uses_of,
                std::vector<Page::Row>& rows) {
  const std::vector<estimator::Use>& first = uses_of(estimate.plan.front().usage);
  for (size_t i = 0; i < first.size(); ++i) {
    const auto percent = [&](int64_t estimator::Use::* part) {
      double sum = 0;
      for (const PlannedNodes& nodes : estimate.plan)
        sum += static_cast<double>(uses_of(nodes.usage)[i].*part) * static_cast<double>(nodes.count);
      return fmt::format("{:.0f}%",
                         100 * sum / static_cast<double>(estimate.nodes) / static_cast<double>(first[i].allocatable));
    };
    rows.push_back({i == 0 ? place : "", first[i].resource,
                    estimator::AmountText(first[i].resource, first[i].allocatable), percent(&estimator::Use::used),
                    percent(&estimator::Use::stranded)});
  }
}

void AddUse(const Estimate& estimate, Page& page) {
  std::vector<Page::Row> rows = {{"MEAN OF", "RESOURCE", "ALLOCATABLE", "USED", "STRANDED"}};
  AddUseRows(estimate, "the node", [](const estimator::Usage& usage) -> const auto& { return usage.node; }, rows);
  const std::vector<topology::NumaId>& ids = estimate.model->managers.numa_ids;
  for (size_t i = 0; ids.size() > 1 && i < ids.size(); ++i) {
    AddUseRows(
        estimate, fmt::format("NUMA {}", ids[i]),
        [i](const estimator::Usage& usage) -> const auto& { return usage.numa[i]; }, rows);
  }
  page.Line("");
  page.Table(rows, 2);
}

}  // namespace

std::string EstimateText(const Estimate& estimate, WallTime now) {
  Page page;
  AddHeadline(estimate, now, page);
  Texts unplaced;
  for (const estimator::Unplaced& one : estimate.unplaced)
    unplaced.push_back(fmt::format("{} x {}: {}", one.count, one.workload.Title(), one.reason));
  page.Field("Unplaced", FirstOf(std::move(unplaced), kLinesShown));
  page.Field("Given up", Remarks(estimate, GivenUpTexts));
  page.Field("Not evaluated", Remarks(estimate, [](const Item& item) { return TextsOf(item.workload.not_evaluated); }));
  page.Field("Warning", Remarks(estimate, [](const Item& item) { return item.workload.warnings; }));
  page.Field("Caveat", TextsOf(estimate.caveats));
  if (estimate.nodes > 0) {
    AddPlan(estimate, page);
    AddUse(estimate, page);
  }
  AddPassedOver(estimate.passed_over, page);
  return page.text();
}

std::string RankingText(const std::vector<Estimate>& ranked, WallTime now) {
  std::vector<Page::Row> rows = {{"TEMPLATE", "NODES", "LOWER BOUND", "COST", "UNPLACED", "DATA", "GIVEN UP"}};
  for (const Estimate& estimate : ranked) {
    const bool useless = estimate.nodes == 0 && !estimate.unplaced.empty();
    const bool unknown = estimate.conclusion() == estimator::Conclusion::kUnknown;
    const Texts given_up = FirstOf(Remarks(estimate, GivenUpTexts), 2);
    rows.push_back({estimate.name, useless ? "-" : std::to_string(estimate.nodes),
                    useless ? "-" : std::to_string(estimate.bound.nodes), useless ? "-" : CostText(estimate),
                    fmt::format("{}{}", estimate.UnplacedPods(), unknown ? " (unknown)" : ""),
                    AgeText(estimate.read_at, now),
                    given_up.empty() ? "nothing" : fmt::to_string(fmt::join(given_up, "; "))});
  }
  Page page;
  page.Table(rows);
  page.Line("");
  return page.text() + EstimateText(ranked.front(), now);
}

}  // namespace cli
