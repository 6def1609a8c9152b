#include "estimator/packing/packer.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "estimator/packing/bound.h"

namespace estimator {
namespace {

// Each is a whole pass.
constexpr int kMostGuessesAtNodes = 12;
constexpr int kMostEvenPasses = 4;
// Of a first pass. Beyond it the others are few, so that the time stays in proportion to the input.
constexpr int64_t kMostStepsForAllPasses = 8000;
constexpr size_t kMostFavourites = 16;
constexpr int64_t kEvenPodsPerItem = 20;
constexpr int64_t kFewestEvenPods = 5000;
constexpr int64_t kMostEvenPods = 50'000;

bool IsOfAKind(const Board& board, const NodeGroup& group) { return board.ground().sites()[group.site].is_kind; }

Bill BillOfOne(const Site& kind) {
  Bill bill;
  bill.Add(kind, 1);
  return bill;
}

// Whether its pods could be anywhere else, for all that the pods of other nodes care.
bool StandsAlone(const Board& board, const NodeGroup& group) {
  const Rules& rules = board.rules();
  return std::ranges::none_of(group.tallies.entries(),
                              [&](const auto& entry) { return rules.counters()[entry.first].wide_key.has_value(); }) &&
         std::ranges::none_of(group.pods, [&](const Placement& some) { return rules.Of(some.item).has_wide_needs; });
}

bool MoveToKind(Board& board, size_t id, size_t kind, Findings& findings) {
  const Board::Mark mark = board.SetMark();
  const int64_t count = board.groups()[id].count;
  const std::vector<Placement> pods = board.Lose(id, count);
  Targets nobody;
  Draft draft(board, findings);
  draft.Begin(board.Blank(kind), &nobody);
  const auto fits = [&](const Placement& some) { return draft.Add(some.item, some.count) == some.count; };
  if (!std::ranges::all_of(pods, fits) || draft.MostTimes() < count) {
    board.Undo(mark);
    return false;
  }
  board.Fill(board.Open(kind, count), count, draft.pods(), draft.state());
  board.Keep();
  return true;
}

// A node is opened for its first pod, and may end up with no more than a cheaper kind holds.
void UseCheaperKinds(Board& board, Findings& findings) {
  const Ground& ground = board.ground();
  if (ground.kinds().size() < 2 || board.AnyIsLevelled()) return;
  std::map<size_t, Bill> bills;
  for (const size_t kind : ground.kinds()) bills[kind] = BillOfOne(ground.sites()[kind]);
  std::vector<size_t> cheapest_first = ground.kinds();
  std::ranges::stable_sort(cheapest_first, {}, [&](size_t kind) { return bills.at(kind); });
  for (size_t id = 0, end = board.groups().size(); id < end; ++id) {
    const NodeGroup& group = board.groups()[id];
    if (group.is_lost || !IsOfAKind(board, group) || !StandsAlone(board, group)) continue;
    const Bill present = bills.at(group.site);
    for (const size_t kind : cheapest_first) {
      if (!(bills.at(kind) < present) || MoveToKind(board, id, kind, findings)) break;
    }
  }
}

class Packer {
 public:
  Packer(const Ground& ground, const std::shared_ptr<const Rules>& rules, const Progress& progress)
      : ground_(ground), rules_(rules), progress_(progress), untouched_(ground, rules) {}

  Packing Run(Passes passes) {
    Packing best = InManner({});
    if (passes == Passes::kOne) return best;
    const int64_t enough = LeastNodes(best);
    const bool is_small = best.board.steps() <= kMostStepsForAllPasses;
    // On a large input, a further pass is not worth less than a hundredth of the nodes.
    if (!is_small && best.unplaced == 0 && best.bill.nodes <= enough + (enough / 100)) return best;
    const auto consider = [&](const Manner& manner) {
      if (best.bill.nodes <= enough && best.unplaced == 0) return;
      if (Packing other = InManner(manner); other.IsBetterThan(best)) best = std::move(other);
    };
    for (const size_t kind : Favourites(best)) consider({.favourite = kind});
    const std::optional<size_t> favourite = best.manner.favourite;
    for (const Order order : {Order::kBySize, Order::kByLargestShare}) {
      if (is_small) consider({.order = order, .favourite = favourite});
    }
    if (MayGoEvenly()) TryEvenly(enough, is_small, best);
    return best;
  }

 private:
  // It places each pod by itself, which a few workloads with many replicas each are not worth.
  bool MayGoEvenly() const {
    int64_t pods = 0;
    for (size_t item = 0; item < ground_.items().size(); ++item) pods += untouched_.Left(item);
    return pods <= std::clamp(kEvenPodsPerItem * std::ssize(ground_.items()), kFewestEvenPods, kMostEvenPods);
  }

  // First fit fills a node with like pods until one resource runs out. Filling all nodes at once mixes the pods, but
  // needs a guess at the count, and goes on by first fit if that was too low.
  void TryEvenly(int64_t lower_bound, bool may_repeat, Packing& best) const {
    Manner manner{.favourite = best.manner.favourite, .evenly = true, .levels = false};
    const std::vector<int64_t> blend = NodesBySite(best.board);
    const auto consider = [&](int64_t guess) {
      Packing packing = Pass(manner, ItemsToPlace(manner), InProportion(blend, guess));
      packing.manner = best.manner;
      if (packing.IsBetterThan(best)) best = std::move(packing);
    };
    // First fit seldom wastes more than a tenth of all the nodes.
    const int64_t at_best = best.bill.nodes - 1 - ((best.bill.nodes + std::ssize(ground_.sites())) / 10);
    const int64_t fewest =
        ground_.has_existing_nodes() ? std::max<int64_t>(at_best, 0) : std::max(lower_bound, FewestForTheLoad(manner));
    int64_t guess = fewest;
    for (int round = 0; round < kMostEvenPasses && guess < best.bill.nodes + (best.unplaced > 0 ? 1 : 0); ++round) {
      consider(guess);
      if (!may_repeat) return;
      guess += std::max<int64_t>((best.bill.nodes - guess) / 2, 1);
    }
    for (const Order order : {Order::kBySize, Order::kByLargestShare}) {
      manner.order = order;
      if (best.bill.nodes > fewest) consider(best.bill.nodes - 1);
    }
  }

  std::vector<size_t> ItemsToPlace(const Manner& manner) const {
    std::vector<size_t> order = OrderOfItems(untouched_, manner);
    std::erase_if(order, [&](size_t item) { return untouched_.Left(item) == 0; });
    return order;
  }

  int64_t LeastNodes(const Packing& packing) const {
    if (ground_.sites().size() != 1 || ground_.has_existing_nodes()) return 0;
    const Site& kind = ground_.sites().front();
    return LowerBound(*kind.model, kind.state, LoadsOn(packing.board, 0)).nodes;
  }

  // If there are too many kinds to try each, those of which the first pass took the most.
  std::vector<size_t> Favourites(const Packing& first) const {
    if (ground_.kinds().size() < 2) return {};
    const std::vector<int64_t> nodes = NodesBySite(first.board);
    std::vector<size_t> kinds = ground_.kinds();
    std::ranges::stable_sort(kinds, std::greater(), [&](size_t kind) { return nodes[kind]; });
    kinds.resize(std::min(kinds.size(), kMostFavourites));
    return kinds;
  }

  // `opened` is by site, and may be empty.
  Packing Pass(const Manner& manner, std::span<const size_t> order, const std::vector<int64_t>& opened) const {
    Packing packing{.board = untouched_, .manner = manner};
    Board& board = packing.board;
    for (size_t site = 0; site < opened.size(); ++site) {
      const int64_t in_each_group = manner.evenly ? 1 : opened[site];
      for (int64_t left = opened[site]; left > 0; left -= in_each_group) board.Open(site, in_each_group);
    }
    PlaceAll(board, order, manner, packing.findings, progress_);
    for (size_t id = 0; id < board.groups().size(); ++id) {
      const NodeGroup& group = board.groups()[id];
      if (IsOfAKind(board, group) && group.pods.empty()) board.Lose(id, group.count);
    }
    UseCheaperKinds(board, packing.findings);
    const std::vector<int64_t> nodes = NodesBySite(board);
    for (const size_t kind : ground_.kinds()) packing.bill.Add(ground_.sites()[kind], nodes[kind]);
    for (size_t item = 0; item < ground_.items().size(); ++item) packing.unplaced += board.Left(item);
    return packing;
  }

  // No node of the first pass gets more pods than a skew over hostnames, which holds however many nodes there are. To
  // give them more, the count must be known beforehand, so it is searched for.
  Packing InManner(Manner manner) const {
    const std::vector<size_t> order = ItemsToPlace(manner);
    manner.levels = false;
    Packing best = Pass(manner, order, {});
    manner.levels = true;
    best.manner = manner;
    if (!MayGainByLevels(0)) return best;
    int64_t too_few = FewestForTheLoad(manner) - 1;
    if (!MayGainByLevels(too_few + 1) || (best.bill.nodes <= too_few + 1 && best.unplaced == 0)) return best;
    int64_t enough = best.bill.nodes + (best.unplaced > 0 ? 1 : 0);
    std::vector<int64_t> blend = NodesBySite(best.board);
    int64_t guess = too_few + 1;
    for (int round = 0; round < kMostGuessesAtNodes && too_few + 1 < enough; ++round) {
      Packing packing = Pass(manner, order, InProportion(blend, guess));
      const int64_t nodes = packing.bill.nodes;
      const bool holds = !packing.board.IsSpoilt() && packing.unplaced <= best.unplaced;
      if (holds) enough = std::min(enough, nodes);
      if (!holds || nodes > guess) too_few = guess;
      if (packing.board.IsSpoilt()) blend = NodesBySite(packing.board);
      guess = packing.board.IsSpoilt() && nodes < enough ? nodes : too_few + ((enough - too_few) / 2);
      if (holds && packing.IsBetterThan(best)) best = std::move(packing);
    }
    return best;
  }

  // A rough count, from below.
  int64_t FewestForTheLoad(const Manner& manner) const {
    if (ground_.has_existing_nodes()) return 0;
    std::map<std::string, double> by_resource;
    for (size_t item = 0; item < ground_.items().size(); ++item) {
      const std::vector<size_t> kinds = KindsFor(untouched_, manner, item);
      if (kinds.empty()) continue;
      const NodeModel& model = *ground_.sites()[kinds.front()].model;
      const Demand& demand = ground_.FittingOn(ground_.PoolOf(kinds.front()), item).demand;
      for (size_t i = 0; i < model.resources.size(); ++i) {
        if (model.resources[i].allocatable <= 0) continue;
        by_resource[model.resources[i].name] += static_cast<double>(demand.requests[i]) *
                                                static_cast<double>(untouched_.Left(item)) /
                                                static_cast<double>(model.resources[i].allocatable);
      }
    }
    double nodes = 0;
    for (const auto& [resource, needed] : by_resource) nodes = std::max(nodes, needed);
    return static_cast<int64_t>(std::ceil(nodes - 1e-6));
  }

  // Whether a spread over hostnames has more pods than so many nodes take, with its skew on each.
  bool MayGainByLevels(int64_t nodes) const {
    std::vector<int64_t> pods(rules_->counters().size());
    for (size_t item = 0; item < ground_.items().size() && !pods.empty(); ++item) {
      for (const size_t counter : rules_->Of(item).raises) pods[counter] += untouched_.Left(item);
    }
    for (size_t number = 0; number < pods.size(); ++number) {
      const Counter& counter = rules_->counters()[number];
      if (counter.spread != nullptr && !counter.wide_key && pods[number] > nodes * counter.spread->max_skew)
        return true;
    }
    return false;
  }

  // By site, `total` new nodes in the proportions of `blend`.
  std::vector<int64_t> InProportion(const std::vector<int64_t>& blend, int64_t total) const {
    std::vector<int64_t> nodes(blend.size());
    int64_t of_blend = 0;
    for (const size_t kind : ground_.kinds()) of_blend += blend[kind];
    for (const size_t kind : ground_.kinds()) {
      if (blend[kind] == 0) continue;
      nodes[kind] = ((total * blend[kind]) + of_blend - 1) / of_blend;
      total -= nodes[kind];
      of_blend -= blend[kind];
    }
    return nodes;
  }

  const Ground& ground_;
  const std::shared_ptr<const Rules>& rules_;
  const Progress& progress_;
  Board untouched_;
};

}  // namespace

bool Packing::IsBetterThan(const Packing& other) const {
  return std::tie(unplaced, bill) < std::tie(other.unplaced, other.bill);
}

Packing Pack(const Ground& ground, const std::shared_ptr<const Rules>& rules, Passes passes, const Progress& progress) {
  return Packer(ground, rules, progress).Run(passes);
}

std::vector<Load> LoadsOn(const Board& board, size_t kind) {
  const Ground& ground = board.ground();
  std::vector<int64_t> counts(ground.items().size());
  for (const NodeGroup& group : board.groups()) {
    if (group.site != kind) continue;
    for (const Placement& some : group.pods) counts[some.item] += some.count * group.count;
  }
  std::vector<Load> loads;
  for (size_t item = 0; item < counts.size(); ++item) {
    if (counts[item] > 0)
      loads.push_back({&ground.FittingOn(ground.PoolOf(kind), item), counts[item], ground.items()[item].shape});
  }
  return loads;
}

std::vector<int64_t> NodesBySite(const Board& board) {
  std::vector<int64_t> nodes(board.ground().sites().size());
  for (const NodeGroup& group : board.groups()) nodes[group.site] += group.count;
  return nodes;
}

}  // namespace estimator
