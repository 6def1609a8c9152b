#include "cli/text/plan_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/text/answer_text.h"
#include "cli/text/packing_text.h"

namespace cli {
namespace {

using estimator::NodeKind;
using estimator::Plan;

std::string HeadlineOf(const Plan& plan) {
  const int64_t left_out = PodsOf(plan.unplaced);
  const bool unknown = plan.conclusion() == estimator::Conclusion::kUnknown;
  const std::string rest = left_out == 0 ? ""
                                         : fmt::format("; {} {}", Counted(left_out, "pod"),
                                                       unknown ? "may or may not fit" : "cannot be placed");
  std::vector<std::string> aims;
  if (!plan.drained.empty()) aims.push_back("to drain " + SomeNames(plan.drained));
  const auto moved = std::ranges::count_if(plan.moves, [](const estimator::Move& move) { return !move.to.empty(); });
  if (plan.placed > moved) aims.push_back("for " + Counted(plan.placed - moved, "pod"));
  if (plan.spare) aims.push_back("to survive the loss of any " + Counted(plan.spare->at_once, "node"));
  if (aims.empty()) return left_out == 0 ? "No pod needs a place" : "No number of new nodes can run these pods";
  const std::string aim = fmt::to_string(fmt::join(aims, " and "));
  if (plan.existing_nodes == 0) return fmt::format("{} {}{}", Counted(plan.Nodes(), "node"), aim, rest);
  if (plan.Nodes() > 0)
    return fmt::format("Add {} to the {} that exist {}{}", Counted(plan.Nodes(), "node"), plan.existing_nodes, aim,
                       rest);
  if (left_out > 0) return fmt::format("No new node would help {}{}", aim, rest);
  return fmt::format("No new node is needed {}", aim);
}

void AddSpare(const estimator::Spare& spare, Page& page) {
  page.Field("Spare",
             {fmt::format("{} of the new nodes {} empty; {} tried", spare.nodes, spare.nodes == 1 ? "stays" : "stay",
                          spare.is_exhaustive ? "every loss was" : fmt::format("{} losses were", spare.losses_tried))});
  if (spare.worst_loss.empty()) return;
  page.Field("Worst loss",
             {fmt::format("{}: {} would move, and use {}", SomeNames(spare.worst_loss, 8),
                          Counted(spare.pods_of_worst, "pod"), Counted(spare.spares_used_by_worst, "spare node"))});
}

std::vector<std::string> ShortfallLines(const Plan& plan) {
  std::vector<std::string> lines;
  for (const estimator::Shortfall& one : plan.shortfalls) {
    std::vector<std::string> reasons;
    for (const auto& [reason, nodes] : one.nodes_by_reason) reasons.push_back(fmt::format("{} {}", nodes, reason));
    lines.push_back(fmt::format("{} x {}{}{}", one.count, plan.items[one.item].workload.Title(),
                                reasons.empty() ? "" : ": ", fmt::join(reasons, ", ")));
  }
  return FirstOf(std::move(lines), kLinesShown);
}

std::string FlagsOf(const kube::Pod& pod, const estimator::Move& move) {
  std::vector<std::string> flags;
  if (pod.local_storage) flags.emplace_back("loses local storage");
  if (pod.volume_claims) flags.emplace_back("has volume claims");
  if (pod.is_bare) flags.emplace_back("no controller would make it again");
  for (const kube::Budget& budget : move.budgets.value_or(std::vector<kube::Budget>()))
    flags.push_back(fmt::format("budget {} allows {}", budget.name, Counted(budget.disruptions_allowed, "disruption")));
  return fmt::to_string(fmt::join(flags, "; "));
}

// Each is shown, since each is to be carried out.
void AddMoves(const Plan& plan, Page& page) {
  if (plan.moves.empty()) return;
  std::vector<Page::Row> rows = {{"POD", "FROM", "TO", "MIND"}};
  for (const estimator::Move& move : plan.moves) {
    const kube::Pod& pod = plan.items[move.item].pod();
    rows.push_back({pod.FullName(), move.from,
                    move.to.empty() ? "nowhere" : move.to + (move.to_new_node ? " (new)" : ""), FlagsOf(pod, move)});
  }
  page.Line("");
  page.Table(rows, 2);
}

void AddFilledNodes(const Plan& plan, Page& page) {
  std::vector<Page::Row> rows = {{"EXISTING NODE", "GETS"}};
  for (const estimator::FilledNode& node : plan.filled) {
    std::vector<estimator::Placement> pods = node.pods;
    std::erase_if(pods, [&](const estimator::Placement& some) { return plan.items[some.item].home.has_value(); });
    if (pods.empty()) continue;
    if (rows.size() > kLinesShown) {
      rows.push_back({"others", "see -o json"});
      break;
    }
    rows.push_back({node.name, PodsText(plan.items, pods)});
  }
  if (rows.size() == 1) return;
  page.Line("");
  page.Table(rows, 2);
}

}  // namespace

std::string PlanText(const Plan& plan) {
  Page page;
  page.Line(HeadlineOf(plan));
  AddNotCounted(plan.passed_over, page);
  std::vector<std::string> added;
  std::vector<const std::vector<estimator::Item>*> items = {&plan.items};
  for (const NodeKind& kind : plan.kinds) {
    if (kind.nodes == 0) continue;
    added.push_back(
        fmt::format("{} x {}{}", kind.nodes, kind.name, kind.price ? fmt::format(" at {} a node", *kind.price) : ""));
    items.push_back(&kind.daemon_sets);
  }
  page.Field("New nodes", added);
  if (plan.Nodes() > 0 && plan.Cost()) page.Field("Cost", {fmt::to_string(*plan.Cost())});
  if (plan.Nodes() > (plan.spare ? plan.spare->nodes : 0))
    page.Field("Lower bound", {fmt::format("{} ({})", plan.bound.nodes, plan.bound.reason)});
  AddPriceOfPreferences(plan.nodes_without_preferences, page);
  if (plan.spare) AddSpare(*plan.spare, page);
  page.Field("No room for", ShortfallLines(plan));
  AddFindings(plan.unplaced, items, plan.caveats, page);
  page.Field("Note", plan.notes);
  AddMoves(plan, page);
  AddFilledNodes(plan, page);
  for (const NodeKind& kind : plan.kinds) {
    if (kind.nodes > 0) AddNodesOfKind(kind, plan.items, "NEW " + kind.name, page);
  }
  AddPassedOver(plan.passed_over, page);
  return page.text();
}

}  // namespace cli
