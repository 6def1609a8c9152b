#include "cli/text/plan_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/text/answer_text.h"
#include "cli/text/packing_text.h"

namespace cli {
namespace {

using estimator::NodeKind;
using estimator::Plan;

std::string AimsOf(const Plan& plan) {
  std::vector<std::string> aims;
  if (!plan.drained.empty()) aims.push_back("to drain " + SomeNames(plan.drained));
  const auto moved = std::ranges::count_if(plan.moves, [](const estimator::Move& move) { return !move.to.empty(); });
  if (plan.placed > moved) aims.push_back("for " + Counted(plan.placed - moved, "pod"));
  if (plan.spare && plan.spare->at_once == 1) aims.emplace_back("to survive the loss of any node");
  if (plan.spare && plan.spare->at_once > 1)
    aims.push_back(fmt::format("to survive the loss of any {} nodes", plan.spare->at_once));
  return fmt::to_string(fmt::join(aims, " and "));
}

std::string HeadlineOf(const Plan& plan) {
  const std::string aims = AimsOf(plan);
  const int64_t left_out = PodsOf(plan.unplaced);
  const bool unknown = plan.conclusion() == estimator::Conclusion::kUnknown;
  const std::string failure =
      fmt::format("{} {}", Counted(left_out, "pod"), unknown ? "may or may not fit" : "cannot be placed");
  if (aims.empty()) return left_out == 0 ? "No pod needs a new node" : failure;
  if (plan.Nodes() == 0)
    return left_out == 0 ? "No new node is needed " + aims : failure + "; no new node is needed for the rest";
  return fmt::format("{}{} {}{}", plan.existing_nodes == 0 ? "" : "Add ", Counted(plan.Nodes(), "node"), aims,
                     left_out == 0 ? "" : "; " + failure);
}

void AddSpare(const estimator::Spare& spare, Page& page) {
  const std::string tried =
      spare.is_exhaustive ? "every loss was tried" : fmt::format("only {} losses were tried", spare.losses_tried);
  page.Field("Spare",
             {fmt::format("{}; {}", spare.nodes == 0 ? "none is needed" : Counted(spare.nodes, "empty node"), tried)});
  if (spare.worst_loss.empty()) return;
  page.Field("Worst loss",
             {fmt::format("{}: {} would move, and use {}", SomeNames(spare.worst_loss, 8),
                          Counted(spare.pods_of_worst, "pod"), Counted(spare.spares_used_by_worst, "spare node"))});
}

// As the scheduler writes it, but that "Insufficient cpu" says what it counts.
std::string NodesWithReason(int64_t nodes, const std::string& reason) {
  return fmt::format("{} {}{}", nodes, reason.starts_with("node(s)") ? "" : "node(s): ", reason);
}

std::vector<std::string> ShortfallLines(const Plan& plan) {
  std::vector<std::string> lines;
  for (const estimator::Shortfall& one : plan.shortfalls) {
    std::vector<std::string> reasons;
    reasons.reserve(one.nodes_by_reason.size());
    for (const auto& [reason, nodes] : one.nodes_by_reason) reasons.push_back(NodesWithReason(nodes, reason));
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
  std::vector<Page::Row> rows = {{"POD", "FROM", "TO", "NOTE"}};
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

std::string PlanText(const Plan& plan, Screen screen) {
  Page page(screen);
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
  if (plan.existing_nodes > 0) page.Field("Existing", {Counted(plan.existing_nodes, "node")});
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
