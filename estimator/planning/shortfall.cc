#include "estimator/planning/shortfall.h"

#include <fmt/core.h>

#include <algorithm>

#include "estimator/fit/short_reason.h"
#include "estimator/packing/packer.h"

namespace estimator {
namespace {

std::string WhyNotOn(const Board& board, const NodeGroup& group, size_t item) {
  const Ground& ground = board.ground();
  const NodeModel& model = *ground.sites()[group.site].model;
  const Demand& demand = ground.FittingOn(ground.PoolOf(group.site), item).demand;
  Effort effort(kEffortForOnePod);
  const Verdict verdict = Judge(model, group.state, demand, effort);
  if (!verdict.fits()) return ShortReason(model, verdict, NumaTable(model.managers, group.state, demand, verdict));
  const Rules& rules = board.rules();
  const auto has_any = [&](size_t counter) {
    const std::optional<size_t> domain = rules.DomainOf(counter, group.site);
    return domain ? board.InDomain(counter, *domain) > 0 : group.tallies.Of(counter) > 0;
  };
  if (std::ranges::any_of(rules.Of(item).needs_none, has_any)) return "node(s) didn't match pod anti-affinity rules";
  if (!std::ranges::all_of(rules.Of(item).needs_some, has_any)) return "node(s) didn't match pod affinity rules";
  if (!rules.Of(item).spread.empty()) return "node(s) didn't match pod topology spread constraints";
  return "node(s) have room for it, but not beside the pods that must be near it";
}

struct Totals {
  Wide wanted = 0;
  Wide free = 0;       // On the nodes that exist.
  int64_t on_new = 0;  // The most that a new node has.
  bool is_known = true;
};

std::map<std::string, Totals> TotalsByResource(const Board& board) {
  const Ground& ground = board.ground();
  std::map<std::string, Totals> totals;
  for (const Site& site : ground.sites()) {
    for (size_t i = 0; i < site.model->resources.size() && site.takes_pods; ++i) {
      Totals& of_resource = totals[site.model->resources[i].name];
      const int64_t free = Unrequested(*site.model, site.state, i);
      of_resource.is_known = of_resource.is_known && site.model->resources[i].known;
      if (site.is_kind) {
        of_resource.on_new = std::max(of_resource.on_new, free);
      } else {
        of_resource.free += free;
      }
    }
  }
  for (const NodeGroup& group : board.groups()) {
    const Site& site = ground.sites()[group.site];
    for (size_t i = 0; i < site.model->resources.size(); ++i)
      totals[site.model->resources[i].name].wanted +=
          Wide{group.state.requested[i] - site.state.requested[i]} * group.count;
  }
  return totals;
}

Bound BoundByTotals(const Board& board) {
  Bound bound;
  for (const auto& [resource, totals] : TotalsByResource(board)) {
    if (!totals.is_known || totals.on_new == 0) continue;
    const auto nodes = static_cast<int64_t>((totals.wanted - totals.free + totals.on_new - 1) / totals.on_new);
    if (nodes <= bound.nodes) continue;
    const auto text = [&name = resource](Wide amount) {
      return AmountText(name, static_cast<int64_t>(std::min<Wide>(amount, INT64_MAX)));
    };
    const std::string free = board.ground().has_existing_nodes() ? fmt::format(" {} is free,", text(totals.free)) : "";
    bound = {nodes, fmt::format("{}: {} is wanted,{} and a new node has at most {}", resource, text(totals.wanted),
                                free, text(totals.on_new))};
  }
  return bound;
}

}  // namespace

std::map<std::string, int64_t> WhyNotOnExistingNodes(const Board& board, size_t item) {
  std::map<std::string, int64_t> reasons;
  for (const NodeGroup& group : board.groups()) {
    const Site& site = board.ground().sites()[group.site];
    if (site.is_kind) break;
    if (site.takes_pods) ++reasons[WhyNotOn(board, group, item)];
  }
  return reasons;
}

Bound FewestToAdd(const Board& board) {
  const Ground& ground = board.ground();
  if (ground.sites().size() == 1 && !ground.has_existing_nodes())
    return LowerBound(*ground.sites().front().model, ground.sites().front().state, LoadsOn(board, 0));
  std::vector<Load> loads;
  for (size_t item = 0; item < ground.items().size(); ++item) {
    const int64_t placed = ground.items()[item].workload.wanted - board.Left(item);
    if (placed > 0) loads.push_back({.fitting = &ground.FittingOn(0, item), .count = placed});
  }
  Bound by_rules = BoundByRules(loads);
  by_rules.nodes -= std::ranges::count(ground.sites(), false, &Site::is_kind);
  Bound by_totals = BoundByTotals(board);
  if (by_rules.nodes > by_totals.nodes) return by_rules;
  if (by_totals.nodes > 0) return by_totals;
  return {.reason = "the existing nodes have enough by totals alone"};
}

}  // namespace estimator
