#include "estimator/packing/board.h"

#include <algorithm>

#include "base/error.h"

namespace estimator {
namespace {

// Each takes about a kilobyte.
constexpr size_t kMostGroups = 200'000;

}  // namespace

Board::Board(const Ground& ground, std::shared_ptr<const Rules> rules)
    : ground_(&ground),
      rules_(std::move(rules)),
      shelves_(ground.pools().size()),
      opened_(ground.sites().size()),
      anywhere_(rules_->counters().size()),
      groups_with_(anywhere_.size()),
      levelled_(anywhere_.size()) {
  for (const Counter& counter : rules_->counters())
    in_domains_.emplace_back(counter.wide_key ? ground.DomainCount(*counter.wide_key) : 0);
  for (size_t key = 0; key < ground.WideKeyCount(); ++key) domain_nodes_.emplace_back(ground.DomainCount(key));
  std::vector<size_t> group_of(ground.sites().size());
  for (size_t site = 0; site < ground.sites().size(); ++site) {
    if (ground.sites()[site].is_kind) {
      blanks_.push_back(GroupOf(site));
      continue;
    }
    group_of[site] = Append(GroupOf(site));
    CountNodes(site, &DomainNodes::gained, 1);
    for (const auto& [counter, pods] : groups_.back().tallies.entries()) Count(counter, site, pods);
  }
  for (const Item& item : ground.items()) {
    if (item.home && item.workload.wanted == 0) groups_[group_of[*item.home]].pods.push_back({left_.size(), 1});
    left_.push_back(item.workload.wanted);
  }
}

NodeGroup Board::GroupOf(size_t site) const {
  const Site& from = ground_->sites()[site];
  return {.site = site,
          .count = 1,
          .state = from.state,
          .free = ResourceVector::FreeOn(*from.model, from.state),
          .tallies = rules_->OnSite(site)};
}

const NodeGroup& Board::Blank(size_t kind) const {
  return *std::ranges::lower_bound(blanks_, kind, {}, &NodeGroup::site);
}

bool Board::AnyIsLevelled() const {
  return std::ranges::any_of(ever_levelled_, [this](size_t counter) { return IsLevelled(counter); });
}

size_t Board::Append(NodeGroup group) {
  if (groups_.size() == kMostGroups) Fail("the plan has more than the limit of {} different nodes", kMostGroups);
  const size_t id = groups_.size();
  Shelf& shelf = shelves_[ground_->PoolOf(group.site)];
  if (shelf.groups.size() % Shelf::kBlock == 0) shelf.most_free.emplace_back();
  shelf.most_free.back().RaiseTo(group.free);
  shelf_positions_.push_back(shelf.groups.size());
  shelf.groups.push_back(id);
  for (const auto& [counter, pods] : group.tallies.entries()) List(counter, id);
  groups_.push_back(std::move(group));
  return id;
}

NodeGroup& Board::Edit(size_t group) {
  if (open_marks_ > 0) saved_.emplace_back(group, groups_[group]);
  return groups_[group];
}

void Board::Shift(int64_t& cell, int64_t by) {
  if (open_marks_ > 0) cells_.emplace_back(&cell, cell);
  cell += by;
}

// A pod on a node without the label is in no domain, and so nowhere.
void Board::Count(size_t counter, size_t site, int64_t pods) {
  if (rules_->counters()[counter].wide_key) {
    const std::optional<size_t> domain = rules_->DomainOf(counter, site);
    if (!domain || !rules_->CountsOn(counter, site)) return;
    Shift(in_domains_[counter][*domain], pods);
  }
  Shift(anywhere_[counter], pods);
}

void Board::CountNodes(size_t site, int64_t DomainNodes::* which, int64_t count) {
  const Pool& pool = ground_->pools()[ground_->PoolOf(site)];
  for (size_t key = 0; key < pool.domains.size(); ++key) {
    if (pool.domains[key]) Shift(domain_nodes_[key][*pool.domains[key]].*which, count);
  }
}

bool Board::IsDeserted(size_t wide_key, size_t domain) const {
  const DomainNodes& nodes = domain_nodes_[wide_key][domain];
  return nodes.gained > 0 && nodes.lost == nodes.gained;
}

void Board::List(size_t counter, size_t group) {
  groups_with_[counter].push_back(group);
  if (open_marks_ > 0) listed_.push_back(counter);
}

size_t Board::Open(size_t kind, int64_t count) {
  const auto is_spoilt_by_it = [&](size_t counter) { return IsLevelled(counter) && rules_->CountsOn(counter, kind); };
  if (!IsSpoilt() && std::ranges::any_of(ever_levelled_, is_spoilt_by_it)) Shift(spoilt_, 1);
  NodeGroup group = Blank(kind);
  group.count = count;
  Shift(opened_[kind], count);
  CountNodes(kind, &DomainNodes::gained, count);
  for (const auto& [counter, pods] : group.tallies.entries()) Count(counter, kind, pods * count);
  return Append(std::move(group));
}

void Board::NoteLevels(const NodeGroup& group, size_t item) {
  for (const SpreadLimit& limit : rules_->Of(item).spread) {
    const bool is_wide = rules_->counters()[limit.counter].wide_key.has_value();
    if (is_wide || IsLevelled(limit.counter) || group.tallies.Of(limit.counter) <= limit.max_skew) continue;
    Shift(levelled_[limit.counter], 1);
    if (std::ranges::count(ever_levelled_, limit.counter) == 0) ever_levelled_.push_back(limit.counter);
  }
}

void Board::Fill(size_t group, int64_t times, std::span<const Placement> pods, const NodeState& state) {
  if (times < groups_[group].count) {
    NodeGroup others = groups_[group];
    others.count -= times;
    Append(std::move(others));
  }
  NodeGroup& filled = Edit(group);
  filled.count = times;
  filled.state = state;
  filled.free = ResourceVector::FreeOn(*ground_->sites()[filled.site].model, state);
  filled.refused_shape.reset();
  for (const Placement& some : pods) {
    filled.pods.push_back({.item = some.item, .count = some.count, .step = ++steps_});
    Shift(left_[some.item], -some.count * times);
    for (const size_t counter : rules_->Of(some.item).raises) {
      if (filled.tallies.Of(counter) == 0) List(counter, group);
      filled.tallies.Add(counter, some.count);
      Count(counter, filled.site, some.count * times);
    }
    NoteLevels(filled, some.item);
  }
}

std::vector<Placement> Board::Lose(size_t group, int64_t count) {
  NodeGroup& lost = Edit(group);
  CountNodes(lost.site, &DomainNodes::lost, count);
  lost.count -= count;
  lost.is_lost = lost.count == 0;
  for (const auto& [counter, pods] : lost.tallies.entries()) Count(counter, lost.site, -pods * count);
  for (const Placement& some : lost.pods) Shift(left_[some.item], some.count * count);
  return lost.pods;
}

void Board::ForgetUnplaced() { std::ranges::fill(left_, 0); }

void Board::Tighten(size_t pool, size_t block) {
  Shelf& shelf = shelves_[pool];
  shelf.most_free[block] = {};
  const size_t end = std::min(shelf.groups.size(), (block + 1) * Shelf::kBlock);
  for (size_t i = block * Shelf::kBlock; i < end; ++i) shelf.most_free[block].RaiseTo(groups_[shelf.groups[i]].free);
}

Board::Mark Board::SetMark() {
  ++open_marks_;
  return {.groups = groups_.size(), .saved = saved_.size(), .cells = cells_.size(), .listed = listed_.size()};
}

void Board::Undo(const Mark& mark) {
  for (; cells_.size() > mark.cells; cells_.pop_back()) *cells_.back().first = cells_.back().second;
  for (; listed_.size() > mark.listed; listed_.pop_back()) groups_with_[listed_.back()].pop_back();
  for (; saved_.size() > mark.saved; saved_.pop_back()) {
    auto& [id, group] = saved_.back();
    shelves_[ground_->PoolOf(group.site)].most_free[shelf_positions_[id] / Shelf::kBlock].RaiseTo(group.free);
    groups_[id] = std::move(group);
  }
  for (; groups_.size() > mark.groups; groups_.pop_back()) {
    Shelf& shelf = shelves_[ground_->PoolOf(groups_.back().site)];
    shelf.groups.pop_back();
    if (shelf.groups.size() % Shelf::kBlock == 0) shelf.most_free.pop_back();
    shelf_positions_.pop_back();
  }
  Keep();
}

void Board::Keep() {
  if (--open_marks_ > 0) return;
  saved_.clear();
  cells_.clear();
  listed_.clear();
}

}  // namespace estimator
