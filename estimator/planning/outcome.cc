#include "estimator/planning/outcome.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "estimator/fit/fit.h"
#include "estimator/planning/shortfall.h"

namespace estimator {
namespace {

// Each takes a verdict on every node.
constexpr size_t kItemsExplained = 20;

size_t PositionOfKind(const Board& board, size_t site) { return site - board.ground().kinds().front(); }

// New nodes are numbered within their kind, in the order of their groups.
class NodeNames {
 public:
  NodeNames(const Board& board, const Plan& plan) : board_(board), plan_(plan) {
    std::vector<int64_t> so_far(board.ground().sites().size());
    for (const NodeGroup& group : board.groups())
      first_.push_back(1 + std::exchange(so_far[group.site], so_far[group.site] + group.count));
  }

  std::string Of(size_t group, int64_t nth = 0) const {
    const size_t site = board_.groups()[group].site;
    if (!board_.ground().sites()[site].is_kind) return board_.ground().sites()[site].model->name();
    return fmt::format("{}-{}", plan_.kinds[PositionOfKind(board_, site)].name, first_[group] + nth);
  }

 private:
  const Board& board_;
  const Plan& plan_;
  std::vector<int64_t> first_;  // By group.
};

// The kind that comes nearest to taking the pod tells the most.
Unplaced WhyNowhere(const Board& board, const Plan& plan, size_t item, int64_t count) {
  const Workload& workload = plan.items[item].workload;
  if (plan.kinds.empty())
    return {workload, count, "no node has room, and there is no known node on which to model a new one"};
  const Ground& ground = board.ground();
  const auto may_use = [&](size_t kind) { return ground.MayUse(ground.PoolOf(kind), item); };
  const std::vector<size_t> roomy = KindsFor(board, {}, item);
  const auto usable = std::ranges::find_if(ground.kinds(), may_use);
  size_t site = usable == ground.kinds().end() ? ground.kinds().front() : *usable;
  if (!roomy.empty()) site = roomy.front();
  const NodeKind& kind = plan.kinds[PositionOfKind(board, site)];
  Unplaced unplaced = WhyUnplaced(kind, workload, count);
  unplaced.reason = fmt::format("on a new node ({}): {}", kind.name, unplaced.reason);
  return unplaced;
}

void NotePlaces(const Board& board, Plan& plan) {
  const NodeNames names(board, plan);
  std::vector<std::pair<int64_t, Move>> moves;
  for (size_t id = 0; id < board.groups().size(); ++id) {
    const NodeGroup& group = board.groups()[id];
    const Site& site = board.ground().sites()[group.site];
    if (group.count == 0) continue;
    for (const Placement& some : group.pods) {
      const std::optional<size_t> home = plan.items[some.item].home;
      if (some.step == 0 || !home) continue;
      const std::string& from = board.ground().sites()[*home].model->name();
      moves.emplace_back(some.step, Move{some.item, from, names.Of(id), site.is_kind});
    }
    if (site.is_kind || std::ranges::all_of(group.pods, [](const Placement& some) { return some.step == 0; })) continue;
    plan.filled.push_back({names.Of(id), group.pods});
    for (const Caveat& caveat : site.model->caveats) AddCaveat(caveat, plan.caveats);
  }
  std::ranges::sort(moves, {}, &std::pair<int64_t, Move>::first);
  for (auto& [step, move] : moves) plan.moves.push_back(std::move(move));
}

// By item: a site on which it has pods, and how many it has on new nodes.
struct Whereabouts {
  std::optional<size_t> site;
  int64_t on_new_nodes = 0;
};

std::vector<Whereabouts> WhereaboutsOf(const Board& board) {
  std::vector<Whereabouts> all(board.ground().items().size());
  for (const NodeGroup& group : board.groups()) {
    for (const Placement& some : group.pods) {
      if (group.count > 0) all[some.item].site = group.site;
      if (board.ground().sites()[group.site].is_kind) all[some.item].on_new_nodes += some.count * group.count;
    }
  }
  return all;
}

}  // namespace

void NoteOutcome(const Board& board, Plan& plan) {
  const Ground& ground = board.ground();
  NotePlaces(board, plan);
  const std::vector<Whereabouts> whereabouts = WhereaboutsOf(board);
  for (size_t i = 0; i < plan.items.size(); ++i) {
    Workload& workload = plan.items[i].workload;
    if (workload.wanted == 0) continue;
    const Site& site = ground.sites()[whereabouts[i].site.value_or(ground.sites().size() - 1)];
    workload.warnings = OnNode(*site.model, workload).warnings;
    NoteUndecided(*site.model, site.state, ground.namespaces(), workload);
    const int64_t left = board.Left(i);
    plan.placed += workload.wanted - left;
    if (left > 0) plan.unplaced.push_back(WhyNowhere(board, plan, i, left));
    if (const auto home = plan.items[i].home; home && left > 0)
      plan.moves.push_back({.item = i, .from = ground.sites()[*home].model->name()});
    const int64_t elsewhere = left + whereabouts[i].on_new_nodes;
    if (elsewhere == 0 || !ground.has_existing_nodes()) continue;
    Shortfall& shortfall = plan.shortfalls.emplace_back(Shortfall{.item = i, .count = elsewhere});
    if (plan.shortfalls.size() <= kItemsExplained) shortfall.nodes_by_reason = WhyNotOnExistingNodes(board, i);
  }
  plan.bound = FewestToAdd(board);
  // A mix may have many small nodes by choice.
  if (ground.kinds().size() == 1)
    AddCaveatIfFarAbove(plan.nodes_without_preferences.value_or(NodesBySite(board).back()), plan.bound, plan.caveats);
}

void NoteSpare(int64_t at_once, const SpareSearch& search, const Board& board, Plan& plan) {
  Spare& spare = plan.spare.emplace(Spare{.at_once = at_once,
                                          .pods_of_worst = search.worst.pods,
                                          .spares_used_by_worst = search.worst.spares_used,
                                          .losses_tried = search.losses_tried,
                                          .is_exhaustive = search.is_exhaustive});
  for (const NodeGroup& group : board.groups()) {
    if (board.ground().sites()[group.site].is_kind && group.pods.empty()) spare.nodes += group.count;
  }
  const NodeNames names(board, plan);
  std::map<size_t, int64_t> named;
  for (const size_t group : search.worst.groups) spare.worst_loss.push_back(names.Of(group, named[group]++));
  std::ranges::sort(spare.worst_loss);
  for (const auto& [item, pods] : search.homeless) {
    Unplaced& unplaced = plan.unplaced.emplace_back(WhyNowhere(board, plan, item, pods));
    unplaced.reason = "once its node is lost, " + unplaced.reason;
  }
  if (spare.is_exhaustive) return;
  plan.caveats.push_back(
      {CaveatCode::kPackingCutShort,
       fmt::format("not every loss of {} nodes was tried, but {} of those with the fullest nodes, so "
                   "another may need more",
                   at_once, search.losses_tried)});
}

void NoteNewNodes(const Board& board, Plan& plan) {
  for (const size_t site : board.ground().kinds()) {
    NodeKind& kind = plan.kinds[PositionOfKind(board, site)];
    NoteNodes(board, site, kind);
    if (kind.nodes == 0) continue;
    for (const Caveat& caveat : kind.caveats) AddCaveat(caveat, plan.caveats);
    for (Unplaced unplaced : kind.unplaced) {
      unplaced.reason = fmt::format("on a new node ({}): {}", kind.name, unplaced.reason);
      plan.unplaced.push_back(std::move(unplaced));
    }
  }
}

}  // namespace estimator
