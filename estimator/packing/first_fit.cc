#include "estimator/packing/first_fit.h"

#include <algorithm>

namespace estimator {
namespace {

// Of tries that fail although there seemed to be room: a few seconds' worth, and some more for each item. Beyond that,
// only the newest groups are tried. One that the rules end is much quicker than a whole admission.
constexpr int64_t kCostOfRules = 1;
constexpr int64_t kCostOfAdmission = 16;
constexpr int64_t kPatience = 1'000'000 * kCostOfAdmission;
constexpr int64_t kPatiencePerItem = 10 * kCostOfAdmission;
constexpr size_t kNewestGroups = 4;
// For each pod that is placed evenly. A few do nearly as well as all, and keep the time in proportion to the pods.
constexpr size_t kGroupsCompared = 48;

// How full the node is of what the pod wants.
double CrowdingFor(const Demand& demand, const NodeModel& model, const NodeState& state) {
  double crowding = 0;
  for (size_t i = 0; i < model.resources.size(); ++i) {
    const auto allocatable = static_cast<double>(model.resources[i].allocatable);
    if (demand.requests[i] == 0 || allocatable <= 0) continue;
    const double used = static_cast<double>(state.requested[i]) / allocatable;
    crowding += used * used * static_cast<double>(demand.requests[i]) / allocatable;
  }
  return crowding;
}

}  // namespace

FirstFit::FirstFit(Board& board, const Manner& manner, Findings& findings)
    : board_(board),
      ground_(board.ground()),
      manner_(manner),
      findings_(findings),
      draft_(board, findings),
      patience_(kPatience + (kPatiencePerItem * std::ssize(ground_.items()))) {}

int64_t FirstFit::Place(size_t item, const Anchoring& anchoring) {
  const int64_t wanted = board_.Left(item);
  if (wanted == 0) return 0;
  Begin(item, anchoring);
  const bool has_wide_needs = board_.rules().Of(item).has_wide_needs;
  for (bool placed = manner_.evenly && anchoring.least_free == 0; placed && GoesOn();) placed = PlaceOneEvenly();
  while (GoesOn()) {
    const int64_t before = board_.Left(item);
    JoinCompany();
    for (size_t pool = 0; pool < positions_.size() && GoesOn() && MayAnchor(); ++pool) Sweep(pool);
    // A pod in one domain may have made room in another.
    if (!GoesOn() || (has_wide_needs && board_.Left(item) < before) || RaiseFloors()) continue;
    if (!OpenNodes()) break;
  }
  return wanted - board_.Left(item);
}

void FirstFit::Begin(size_t item, const Anchoring& anchoring) {
  const ItemRules& rules = board_.rules().Of(item);
  const bool is_like_the_last = last_item_ && ground_.items()[*last_item_].shape == ground_.items()[item].shape;
  // A run of like items need not search the same nodes again and again.
  const bool goes_on_from_it = is_like_the_last && !rules.IsFollower() && rules.spread.empty() &&
                               rules.needs_none == board_.rules().Of(*last_item_).needs_none;
  if (!is_like_the_last) kinds_.reset();
  item_ = item;
  last_item_ = rules.IsFollower() ? std::nullopt : std::optional(item);
  anchoring_ = anchoring;
  const auto is_of_hostnames = [&](size_t counter) { return !board_.rules().counters()[counter].wide_key; };
  const auto company = std::ranges::find_if(rules.needs_some, is_of_hostnames);
  company_ = company == rules.needs_some.end() ? std::nullopt : std::optional(*company);
  floors_.assign(rules.spread.size(), 0);
  lowest_.assign(rules.spread.size(), 0);
  if (!goes_on_from_it) Rewind();
}

void FirstFit::Rewind() {
  positions_.assign(ground_.pools().size(), {});
  next_with_company_ = 0;
}

bool FirstFit::PlaceOneEvenly() {
  const std::vector<NodeGroup>& groups = board_.groups();
  std::vector<std::pair<double, size_t>> candidates;
  const auto compare = [&](size_t id) {
    const NodeGroup& group = groups[id];
    const Fitting& fitting = ground_.FittingOn(ground_.PoolOf(group.site), item_);
    if (ground_.sites()[group.site].takes_pods && group.free.Covers(fitting.needed))
      candidates.emplace_back(CrowdingFor(fitting.demand, *ground_.sites()[group.site].model, group.state), id);
  };
  if (company_) {
    const std::span<const size_t> all = board_.GroupsWith(*company_);
    std::ranges::for_each(all.last(std::min(all.size(), kGroupsCompared)), compare);
  }
  const size_t others = MayAnchor() ? std::min(groups.size(), kGroupsCompared) : 0;
  for (size_t i = 0; i < others; ++i) compare(next_to_compare_++ % groups.size());
  while (!candidates.empty()) {
    const auto emptiest = std::ranges::min_element(candidates);
    if (TryGroup(emptiest->second, 1)) return true;
    candidates.erase(emptiest);
  }
  return false;
}

void FirstFit::JoinCompany() {
  if (!company_) return;
  const std::vector<size_t>& groups = board_.GroupsWith(*company_);
  if (board_.rules().Of(item_).has_wide_needs) next_with_company_ = 0;
  if (findings_.skipped_nodes)
    next_with_company_ = std::max(next_with_company_, groups.size() - std::min(groups.size(), kNewestGroups));
  for (; next_with_company_ < groups.size() && GoesOn(); ++next_with_company_) {
    const size_t id = groups[next_with_company_];
    const NodeGroup& group = board_.groups()[id];
    const size_t pool = ground_.PoolOf(group.site);
    patience_ -= kCostOfRules;
    if (group.free.Covers(ground_.FittingOn(pool, item_).needed) && ground_.MayUse(pool, item_)) TryGroup(id);
  }
}

// Whether a node without company can be of use.
bool FirstFit::MayAnchor() const {
  if (!company_) return true;
  if (anchoring_.targets == nullptr) return false;
  if (board_.Anywhere(*company_) == 0 && board_.rules().Of(item_).Raises(*company_)) return true;
  return anchoring_.targets->HasOneFor(item_, *company_, board_);
}

void FirstFit::Sweep(size_t pool) {
  Position& position = positions_[pool];
  const Shelf& shelf = board_.ShelfOf(pool);
  if (position.next == shelf.groups.size()) return;
  if (!std::exchange(position.is_checked, true)) position.is_over = !ground_.MayUse(pool, item_);
  if (position.is_over) return;
  if (patience_ < 0) findings_.skipped_nodes = true;
  if (findings_.skipped_nodes)
    position.next = std::max(position.next, shelf.groups.size() - std::min(shelf.groups.size(), kNewestGroups));

  const size_t site = ground_.pools()[pool].sites.front();
  const ResourceVector* needed = &ground_.FittingOn(pool, item_).needed;
  ResourceVector roomy;
  if (company_ && anchoring_.least_free > 0) {
    const Site& like = ground_.sites()[site];
    roomy = needed->WithShareOf(*like.model, like.is_kind ? &like.state : nullptr, anchoring_.least_free);
    needed = &roomy;
  }
  while (position.next < shelf.groups.size() && !position.is_over && GoesOn() && MayAnchor() &&
         DomainsAllow(board_, item_, site, anchoring_.targets))
    SweepBlock(pool, *needed);
}

// Stops at the block's end, or at the first group that takes pods.
void FirstFit::SweepBlock(size_t pool, const ResourceVector& needed) {
  Position& position = positions_[pool];
  const Shelf& shelf = board_.ShelfOf(pool);
  const size_t block = position.next / Shelf::kBlock;
  const size_t end = std::min(shelf.groups.size(), (block + 1) * Shelf::kBlock);
  if (!shelf.most_free[block].Covers(needed)) {
    position.next = end;
    return;
  }
  bool any_room = position.next % Shelf::kBlock > 0;  // Those before may have.
  for (; position.next < end && !position.is_over; ++position.next) {
    const size_t id = shelf.groups[position.next];
    if (!board_.groups()[id].free.Covers(needed)) continue;
    any_room = true;
    if (TryGroup(id)) return;
  }
  if (!any_room) board_.Tighten(pool, block);
}

bool FirstFit::TryGroup(size_t id, int64_t most) {
  const NodeGroup& group = board_.groups()[id];
  const size_t shape = ground_.items()[item_].shape;
  if (group.is_lost || group.refused_shape == shape) return false;
  draft_.Begin(group, anchoring_.targets);
  if (draft_.Add(item_, most, floors_) == 0) {
    NoteRefusal(group);
    return false;
  }
  board_.Fill(id, std::min(group.count, draft_.MostTimes()), draft_.pods(), draft_.state());
  if (draft_.is_full()) board_.groups()[id].refused_shape = shape;
  return true;
}

void FirstFit::NoteRefusal(const NodeGroup& group) {
  const bool by_the_node = draft_.refusal() == Draft::Refusal::kNode;
  patience_ -= by_the_node || company_ ? kCostOfAdmission : kCostOfRules;
  if (by_the_node && !board_.rules().Of(item_).IsFollower()) group.refused_shape = ground_.items()[item_].shape;
  // A pod that not even an empty node takes is not worth trying on every other of its kind.
  Position& position = positions_[ground_.PoolOf(group.site)];
  const bool may_be_hopeless = by_the_node || draft_.refusal() == Draft::Refusal::kAffinity;
  if (!may_be_hopeless || !ground_.sites()[group.site].is_kind || std::exchange(position.blank_is_tried, true)) return;
  draft_.Begin(board_.Blank(group.site), anchoring_.targets);
  position.is_over = draft_.Add(item_, 1) == 0 && draft_.refusal() != Draft::Refusal::kSpread;
  position.is_checked = position.is_checked || position.is_over;
}

// Returns whether any has risen, so that nodes which had enough may take more.
bool FirstFit::RaiseFloors() {
  if (!manner_.levels) return false;
  const std::vector<SpreadLimit>& limits = board_.rules().Of(item_).spread;
  const std::vector<NodeGroup>& groups = board_.groups();
  bool any_rose = false;
  for (size_t i = 0; i < limits.size(); ++i) {
    const size_t counter = limits[i].counter;
    if (board_.rules().counters()[counter].wide_key) continue;
    int64_t floor = INT64_MAX;
    int64_t nodes = 0;
    const size_t first = lowest_[i];
    for (size_t step = 0; step < groups.size() && floor > floors_[i]; ++step) {
      lowest_[i] = (first + step) % groups.size();
      const NodeGroup& group = groups[lowest_[i]];
      if (group.is_lost || !board_.rules().CountsOn(counter, group.site)) continue;
      floor = std::min(floor, group.tallies.Of(counter));
      nodes += group.count;
    }
    if (floor <= floors_[i] || nodes < limits[i].min_domains) continue;
    floors_[i] = floor;
    any_rose = true;
  }
  if (any_rose) Rewind();
  return any_rose;
}

bool FirstFit::OpenNodes() {
  const std::vector<SpreadLimit>& limits = board_.rules().Of(item_).spread;
  // A new node lowers each floor to 0. Where that spoils the plan anyway, the old floor gives the better count.
  for (size_t i = 0; i < limits.size(); ++i) {
    if (!board_.IsLevelled(limits[i].counter)) floors_[i] = 0;
  }
  if (!kinds_) kinds_ = KindsFor(board_, manner_, item_);
  const auto opens = [&](size_t kind) {
    if (!DomainsAllow(board_, item_, kind, anchoring_.targets)) return false;
    draft_.Begin(board_.Blank(kind), anchoring_.targets);
    if (draft_.Add(item_, INT64_MAX, floors_) == 0) return false;
    const int64_t times = draft_.MostTimes();
    const size_t id = board_.Open(kind, times);
    board_.Fill(id, times, draft_.pods(), draft_.state());
    if (draft_.is_full()) board_.groups()[id].refused_shape = ground_.items()[item_].shape;
    return true;
  };
  return std::ranges::any_of(*kinds_, opens);
}

}  // namespace estimator
