#include "cli/text/estimate_text.h"

#include <fmt/format.h>

#include "cli/text/packing_text.h"

namespace cli {
namespace {

using estimator::Estimate;

std::string CostText(const Estimate& estimate) {
  return estimate.Cost() ? fmt::format("{}", *estimate.Cost()) : "unknown";
}

void AddHeadline(const Estimate& estimate, Moment moment, Page& page) {
  const std::string like = fmt::format("like {} ({})", estimate.name, AgeText(estimate.read_at, moment));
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
}

void AddDetails(const Estimate& estimate, Page& page) {
  if (estimate.nodes > 0) {
    page.Field("Lower bound", {fmt::format("{} ({})", estimate.bound.nodes, estimate.bound.reason)});
    if (estimate.price) page.Field("Cost", {fmt::format("{} at {} a node", CostText(estimate), *estimate.price)});
    AddPriceOfPreferences(estimate.nodes_without_preferences, page);
  }
  AddFindings(estimate.unplaced, {&estimate.daemon_sets, &estimate.items}, estimate.caveats, page);
  if (estimate.nodes > 0) AddNodesOfKind(estimate, estimate.items, "NODES", page);
  AddPassedOver(estimate.passed_over, page);
}

}  // namespace

std::string EstimateText(const Estimate& estimate, Moment moment, Screen screen) {
  Page page(screen);
  AddHeadline(estimate, moment, page);
  AddNotCounted(estimate.passed_over, page);
  AddDetails(estimate, page);
  return page.text();
}

std::string RankingText(const std::vector<Estimate>& ranked, Moment moment, Screen screen) {
  std::vector<Page::Row> rows = {{"TEMPLATE", "NODES", "LOWER BOUND", "COST", "UNPLACED", "DATA", "UNMET PREFERENCES"}};
  for (const Estimate& estimate : ranked) {
    const bool useless = estimate.nodes == 0 && !estimate.unplaced.empty();
    const bool unknown = estimate.conclusion() == estimator::Conclusion::kUnknown;
    const std::vector<std::string> given_up = FirstOf(GivenUpLines({&estimate.daemon_sets, &estimate.items}), 2);
    rows.push_back({estimate.name, useless ? "-" : std::to_string(estimate.nodes),
                    useless ? "-" : std::to_string(estimate.bound.nodes), useless ? "-" : CostText(estimate),
                    fmt::format("{}{}", estimate.UnplacedPods(), unknown ? " (unknown)" : ""),
                    AgeText(estimate.read_at, moment), fmt::to_string(fmt::join(given_up, "; "))});
  }
  Page page(screen);
  AddNotCounted(ranked.front().passed_over, page);
  page.Table(WithoutEmptyColumns(std::move(rows)));
  page.Line("");
  AddHeadline(ranked.front(), moment, page);
  AddDetails(ranked.front(), page);
  return page.text();
}

}  // namespace cli
