#include "estimator/packing/draft.h"

#include <algorithm>

namespace estimator {
namespace {

constexpr int kMostTriesAtTargets = 16;

// The first pod of a group that selects itself has nobody to join, and may go anywhere.
bool WouldBeFirst(const Board& board, size_t item, size_t counter) {
  return board.Anywhere(counter) == 0 && board.rules().Of(item).Raises(counter);
}

}  // namespace

std::span<const size_t> Targets::For(size_t counter, const Board& board) {
  const auto found = by_counter_.find(counter);
  if (found == by_counter_.end()) return {};
  List& list = found->second;
  while (list.used_up < list.items.size() && board.Left(list.items[list.used_up]) == 0) ++list.used_up;
  return std::span(list.items).subspan(list.used_up);
}

bool Targets::HasOneFor(size_t follower, size_t counter, const Board& board) {
  const std::span<const size_t> items = For(counter, board);
  return items.size() > 1 || (items.size() == 1 && items.front() != follower);
}

void Targets::Rewind() {
  for (auto& [counter, list] : by_counter_) list.used_up = 0;
}

int64_t WideFloor(const Board& board, const SpreadLimit& limit) {
  const Counter& counter = board.rules().counters()[limit.counter];
  int64_t floor = INT64_MAX;
  int64_t domains = 0;
  for (const size_t domain : counter.domains) {
    if (board.IsDeserted(*counter.wide_key, domain)) continue;
    floor = std::min(floor, board.InDomain(limit.counter, domain));
    ++domains;
  }
  return domains < limit.min_domains ? 0 : floor;
}

bool DomainsAllow(const Board& board, size_t item, size_t site, Targets* targets) {
  const Rules& all = board.rules();
  const ItemRules& rules = all.Of(item);
  if (!rules.has_wide_needs) return true;
  const auto is_wide = [&](size_t counter) { return all.counters()[counter].wide_key.has_value(); };
  const auto has_any = [&](size_t counter) {
    const std::optional<size_t> domain = all.DomainOf(counter, site);
    return domain && board.InDomain(counter, *domain) > 0;
  };
  const auto is_met = [&](size_t counter) {
    return !is_wide(counter) || has_any(counter) || WouldBeFirst(board, item, counter) ||
           (targets != nullptr && targets->HasOneFor(item, counter, board));
  };
  const auto has_room = [&](const SpreadLimit& limit) {
    const std::optional<size_t> domain = all.DomainOf(limit.counter, site);
    if (!domain) return !is_wide(limit.counter);
    const int64_t with_pod = board.InDomain(limit.counter, *domain) + (rules.Raises(limit.counter) ? 1 : 0);
    return with_pod - WideFloor(board, limit) <= limit.max_skew;
  };
  return std::ranges::none_of(rules.needs_none, has_any) && std::ranges::all_of(rules.needs_some, is_met) &&
         std::ranges::all_of(rules.spread, has_room);
}

void Draft::Begin(const NodeGroup& base, Targets* targets) {
  base_ = &base;
  targets_ = targets;
  pods_.clear();
  added_.Clear();
  tries_left_ = kMostTriesAtTargets;
  is_one_of_a_kind_ = false;
}

int64_t Draft::Add(size_t item, int64_t most, std::span<const int64_t> floors) {
  const ItemRules& rules = board_.rules().Of(item);
  int64_t allowed = Allowed(item, floors);
  if (allowed == 0) return 0;
  const size_t drafted_before = pods_.size();
  if (!std::ranges::all_of(rules.needs_some, [&](size_t counter) { return Join(item, counter); })) {
    refusal_ = Refusal::kAffinity;
    return 0;
  }
  if (pods_.size() > drafted_before) allowed = Allowed(item, floors);
  const int64_t count = Admit(item, std::min(most, allowed));
  if (count == 0) return 0;
  pods_.push_back({.item = item, .count = count});
  for (const size_t counter : rules.raises) added_.Add(counter, count);
  is_one_of_a_kind_ = is_one_of_a_kind_ || rules.has_wide_needs;
  return count;
}

// Whether the counter's domain has a pod for the item to join, if need be one that it has just brought.
bool Draft::Join(size_t item, size_t counter) {
  const std::optional<int64_t> company = InOurDomain(counter);
  if (!company) return false;
  if (*company > 0) return true;
  const bool is_wide = board_.rules().counters()[counter].wide_key.has_value();
  if (WouldBeFirst(board_, item, counter) && (is_wide || targets_ != nullptr)) {
    is_one_of_a_kind_ = true;
    return true;
  }
  if (targets_ == nullptr) return false;
  const size_t drafted_before = pods_.size();
  for (const size_t target : targets_->For(counter, board_)) {
    if (tries_left_-- <= 0 || pods_.size() > drafted_before) break;
    const bool may_come = target != item && board_.ground().MayUse(board_.ground().PoolOf(base_->site), target);
    if (may_come && Add(target, 1) > 0) return true;
  }
  return false;
}

int64_t Draft::Allowed(size_t item, std::span<const int64_t> floors) {
  const ItemRules& rules = board_.rules().Of(item);
  int64_t most = board_.Left(item) - Drafted(item);
  refusal_ = Refusal::kAntiAffinity;
  for (const size_t counter : rules.needs_none) {
    const std::optional<int64_t> pods = InOurDomain(counter);
    if (pods > 0) return 0;
    if (pods && rules.Raises(counter)) most = std::min<int64_t>(most, 1);
  }
  refusal_ = Refusal::kSpread;
  for (size_t i = 0; i < rules.spread.size(); ++i) {
    const SpreadLimit& limit = rules.spread[i];
    const std::optional<int64_t> pods = InOurDomain(limit.counter);
    if (!pods) return 0;
    int64_t floor = floors.empty() ? 0 : floors[i];
    if (board_.rules().counters()[limit.counter].wide_key) floor = WideFloor(board_, limit);
    const int64_t room = floor + limit.max_skew - *pods;
    if (room < 0) return 0;
    if (rules.Raises(limit.counter)) most = std::min(most, room);
  }
  return most;
}

int64_t Draft::Admit(size_t item, int64_t most) {
  if (most <= 0) return 0;
  const Ground& ground = board_.ground();
  if (pods_.empty()) state_ = base_->state;
  Placer placer(*ground.sites()[base_->site].model, state_, ground.FittingOn(ground.PoolOf(base_->site), item).demand);
  int64_t count = 0;
  for (; count < most; ++count) {
    Effort effort(kEffortForOnePod);
    const auto admission = placer.Place(effort);
    if (effort.exhausted()) findings_.cut_short = true;
    if (!admission) break;
    if (admission->relied_on_guess) findings_.guessed = true;
  }
  refusal_ = Refusal::kNode;
  is_full_ = count < most;
  return count;
}

std::optional<int64_t> Draft::InOurDomain(size_t counter) const {
  const Rules& rules = board_.rules();
  if (!rules.counters()[counter].wide_key) return base_->tallies.Of(counter) + added_.Of(counter);
  const std::optional<size_t> domain = rules.DomainOf(counter, base_->site);
  if (!domain) return std::nullopt;
  return board_.InDomain(counter, *domain) + added_.Of(counter);
}

int64_t Draft::Drafted(size_t item) const {
  int64_t count = 0;
  for (const Placement& some : pods_) count += some.item == item ? some.count : 0;
  return count;
}

int64_t Draft::MostTimes() const {
  int64_t times = is_one_of_a_kind_ ? 1 : INT64_MAX;
  for (const Placement& some : pods_) times = std::min(times, board_.Left(some.item) / Drafted(some.item));
  return times;
}

}  // namespace estimator
