#include "estimator/packing/preferences.h"

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <utility>

namespace estimator {
namespace {

// Each is a whole pass. In the last, all preferences that are still in the way go at once.
constexpr size_t kMostRounds = 16;

class PreferencePacker {
 public:
  PreferencePacker(const Ground& ground, std::vector<Item>& items, const Progress& progress)
      : ground_(ground), items_(items), progress_(progress) {}

  PreferredPacking Run() {
    for (size_t i = 0; i < items_.size(); ++i) NoteWhatNoKindOffers(i);
    if (AnyIsHonoured()) GiveUpThoseThatSelectNothing();
    if (AnyIsHonoured()) TakeBackTheHarmless(GiveUpUntilNoneIsInTheWay());
    PreferredPacking result{.packing = PackSo(Preferences::kHonoured, Passes::kAll)};
    if (!AnyIsHonoured()) return result;
    const Packing plain = PackSo(Preferences::kIgnored, Passes::kAll);
    if (plain.bill.nodes < result.packing.bill.nodes && plain.unplaced <= result.packing.unplaced)
      result.nodes_without_preferences = plain.bill.nodes;
    return result;
  }

 private:
  Packing PackSo(Preferences preferences, Passes passes) const {
    return Pack(ground_, std::make_shared<const Rules>(ground_, preferences), passes, progress_);
  }

  bool AnyIsHonoured() const {
    return std::ranges::any_of(items_, [](const Item& item) { return !item.Honoured().empty(); });
  }

  // One that is to join pods may be met by another item's, so it stays for now.
  void NoteWhatNoKindOffers(size_t index) {
    Item& item = items_[index];
    item.preferences = PreferencesOf(*item.pod().constraints);
    item.given_up.assign(item.preferences.size(), true);
    std::optional<std::vector<kube::Taint>> fewest_taints;
    for (const size_t kind : ground_.kinds()) {
      const Site& site = ground_.sites()[kind];
      Relaxation on_empty = Relax(*site.model, site.state, ground_.FittingOn(ground_.PoolOf(kind), index).demand);
      if (!fewest_taints || on_empty.tolerated.size() < fewest_taints->size())
        fewest_taints = std::move(on_empty.tolerated);
      for (size_t i = 0; i < item.preferences.size(); ++i) {
        const Preference& preference = item.preferences[i];
        const bool may_join = preference.kind == Preference::Kind::kPodAffinity &&
                              item.TermOfPreference(i)->topology_key == kube::kHostnameLabel;
        if (may_join || std::ranges::count(on_empty.unmet, preference) == 0) item.given_up[i] = false;
      }
    }
    item.tolerated = std::move(fewest_taints).value_or(std::vector<kube::Taint>());
  }

  void GiveUpThoseThatSelectNothing() {
    const Rules rules(ground_, Preferences::kHonoured);
    for (size_t i = 0; i < items_.size(); ++i) {
      for (const auto& preferred : rules.Of(i).preferred) {
        const auto has_one = [&](size_t kind) { return rules.OnSite(kind).Of(preferred.second) > 0; };
        if (!items_[i].preferences[preferred.first].repels() && !rules.counters()[preferred.second].counts_an_item &&
            std::ranges::none_of(ground_.kinds(), has_one))
          items_[i].given_up[preferred.first] = true;
      }
    }
  }

  // Returns how many pods are left out all the same.
  int64_t GiveUpUntilNoneIsInTheWay() {
    for (size_t round = 1;; ++round) {
      const Packing packing = PackSo(Preferences::kHonoured, Passes::kOne);
      if (!MakeWay(packing.board, /*all_at_once=*/round >= kMostRounds)) return packing.unplaced;
    }
  }

  // An item that is left out gives up its own preferences, the heaviest first. When it has none left, others give up
  // those that repel it: one workload's wish must not keep out another's pods. Returns whether any was given up.
  bool MakeWay(const Board& board, bool all_at_once) {
    const Rules& rules = board.rules();
    bool any = false;
    std::set<size_t> counting_those_left_out;
    for (size_t i = 0; i < items_.size(); ++i) {
      // Only having to follow can keep out a pod that an empty node would take.
      if (board.Left(i) == 0 || !rules.Of(i).IsFollower()) continue;
      const std::vector<size_t> own = items_[i].Honoured();
      if (own.empty()) counting_those_left_out.insert(rules.Of(i).raises.begin(), rules.Of(i).raises.end());
      for (size_t k = 0; k < own.size() && (k == 0 || all_at_once); ++k) any = GiveUp(i, own[k]);
    }
    for (size_t i = 0; i < items_.size() && !counting_those_left_out.empty(); ++i) {
      for (const auto& [position, counter] : rules.Of(i).preferred) {
        if (items_[i].preferences[position].repels() && counting_those_left_out.contains(counter))
          any = GiveUp(i, position) || any;
      }
    }
    return any;
  }

  // Returns whether it was honoured until now.
  bool GiveUp(size_t item, size_t position) {
    if (items_[item].given_up[position]) return false;
    items_[item].given_up[position] = true;
    in_the_way_[item].push_back(position);
    return true;
  }

  // The heaviest preference may not have been the one in the way. Every item tries one at a time, all in one pass.
  void TakeBackTheHarmless(int64_t unplaced) {
    for (size_t turn = 0; turn < kMostRounds; ++turn) {
      std::vector<std::pair<size_t, size_t>> trying;
      for (const auto& [item, positions] : in_the_way_) {
        if (turn < positions.size()) trying.emplace_back(item, positions[turn]);
      }
      if (trying.empty()) return;
      for (const auto& [item, position] : trying) items_[item].given_up[position] = false;
      const Packing packing = PackSo(Preferences::kHonoured, Passes::kOne);
      if (packing.unplaced <= unplaced) continue;
      bool any_stays = false;
      for (const auto& [item, position] : trying) {
        items_[item].given_up[position] = packing.board.Left(item) > 0;
        any_stays = any_stays || packing.board.Left(item) == 0;
      }
      if (any_stays && PackSo(Preferences::kHonoured, Passes::kOne).unplaced <= unplaced) continue;
      for (const auto& [item, position] : trying) items_[item].given_up[position] = true;
    }
  }

  const Ground& ground_;
  std::vector<Item>& items_;
  const Progress& progress_;
  std::map<size_t, std::vector<size_t>> in_the_way_;  // By item, the preferences that it gave up for that, in order.
};

}  // namespace

PreferredPacking PackWithPreferences(const Ground& ground, std::vector<Item>& items, const Progress& progress) {
  return PreferencePacker(ground, items, progress).Run();
}

int64_t StepsOfRelaxation(const Item& item) {
  if (!item.tolerated.empty()) return std::ssize(item.preferences) + 1;
  size_t steps = item.given_up.size();
  while (steps > 0 && !item.given_up[steps - 1]) --steps;
  return static_cast<int64_t>(steps);
}

}  // namespace estimator
