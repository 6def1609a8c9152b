#include "estimator/packing/preferences.h"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "estimator/judge/affinity.h"
#include "estimator/packing/packer.h"

namespace estimator {
namespace {

// Each is a whole packing. In the last, all preferences that are still in the way go at once.
constexpr size_t kMaxRounds = 16;

bool IsOnHostname(const kube::PodTerm* term) { return term != nullptr && term->topology_key == kube::kHostnameLabel; }

// Null for a preference of nodes.
const kube::PodTerm* TermAt(const Item& item, size_t position) {
  return PodTermOf(*item.workload.pod->constraints, item.preferences[position]);
}

// The positions of the item's preferences that bear on the packing, and that it has not given up.
std::vector<size_t> Honoured(const Item& item) {
  std::vector<size_t> positions;
  for (size_t i = 0; i < item.preferences.size(); ++i) {
    if (!item.given_up[i] && IsOnHostname(TermAt(item, i))) positions.push_back(i);
  }
  return positions;
}

// Gives each affinity term a number, and sets that bit in the items that it selects.
class TermNumbers {
 public:
  // Returns whether the term selects any item.
  bool Add(const kube::PodTerm& term, std::vector<Item>& items) {
    if (const auto known = terms_.find(term); known != terms_.end()) return known->second.selects_any;
    Entry entry{.number = count()};
    for (Item& item : items) {
      if (Selects(term, *item.workload.pod) == Answer::kNo) continue;
      item.selected_by.resize(entry.number + 1);
      item.selected_by.set(entry.number);
      entry.selects_any = true;
    }
    terms_.emplace(term, entry);
    return entry.selects_any;
  }

  // After the last Add, gives every target's set the same size.
  void Finish(std::vector<Item>& items) const {
    for (Item& item : items) {
      if (item.IsTarget()) item.selected_by.resize(count());
    }
  }

  size_t NumberOf(const kube::PodTerm& term) const { return terms_.at(term).number; }
  size_t count() const { return kMetOnEveryNode + 1 + terms_.size(); }

 private:
  struct Entry {
    size_t number = 0;
    bool selects_any = false;
  };

  std::map<kube::PodTerm, Entry> terms_;
};

class PreferencePacker {
 public:
  PreferencePacker(const NodeModel& model, const NodeState& empty, std::vector<Item>& items, const Progress& progress)
      : model_(model), empty_(empty), items_(items), progress_(progress) {}

  PreferredPacking Run() {
    for (Item& item : items_) GiveUpTheImpossible(item);
    terms_.Finish(items_);

    PreferredPacking result;
    result.packing = PackUntilNoneIsInTheWay();
    TakeBackTheHarmless(result.packing.unplaced);
    // The packing that is returned must be the last one made.
    if (std::ranges::any_of(items_, [](const Item& item) { return !Honoured(item).empty(); })) {
      const Packing plain = PackIgnoringPreferences();
      result.packing = PackHonouringPreferences();
      if (plain.nodes < result.packing.nodes && plain.unplaced <= result.packing.unplaced)
        result.nodes_without_preferences = plain.nodes;
    } else if (!given_up_.empty()) {
      result.packing = PackHonouringPreferences();
    }
    return result;
  }

 private:
  struct ItemPreference {
    Item* item;
    size_t position;
  };

  // A preference that the empty node does not meet can be met only by joining another item's pods.
  void GiveUpTheImpossible(Item& item) {
    for (const kube::PodTerm& term : item.demand.constraints->affinity) {
      if (IsOnHostname(&term)) terms_.Add(term, items_);
    }
    Relaxation on_empty = Relax(model_, empty_, item.demand);
    item.tolerated = std::move(on_empty.tolerated);
    item.preferences = PreferencesOf(*item.demand.constraints);
    for (size_t i = 0; i < item.preferences.size(); ++i) {
      const Preference& preference = item.preferences[i];
      const kube::PodTerm* term = TermAt(item, i);
      bool possible = std::ranges::count(on_empty.unmet, preference) == 0;
      if (!possible && IsOnHostname(term) && !preference.repels()) possible = terms_.Add(*term, items_);
      item.given_up.push_back(!possible);
    }
  }

  Packing PackUntilNoneIsInTheWay() {
    for (size_t round = 1;; ++round) {
      Packing packing = PackHonouringPreferences();
      const size_t before = given_up_.size();
      for (size_t i = 0; i < items_.size(); ++i) {
        // Only having to follow can keep out a pod that an empty node would take.
        if (packing.placed[i] < items_[i].workload.wanted && items_[i].IsFollower())
          MakeWayFor(items_[i], /*all_at_once=*/round == kMaxRounds);
      }
      if (given_up_.size() == before) return packing;
    }
  }

  // It gives up its own preferences, the heaviest first. When it has none left, others give up those that repel it:
  // one workload's wish must not keep out another's pods.
  void MakeWayFor(Item& left_out, bool all_at_once) {
    const std::vector<size_t> own = Honoured(left_out);
    if (own.empty()) {
      for (Item& other : items_) GiveUpRepelling(other, *left_out.workload.pod);
      return;
    }
    for (const size_t position : own) {
      GiveUp(left_out, position);
      if (!all_at_once) return;
    }
  }

  void GiveUpRepelling(Item& item, const kube::Pod& repelled) {
    for (const size_t position : Honoured(item)) {
      if (item.preferences[position].repels() && Selects(*TermAt(item, position), repelled) != Answer::kNo)
        GiveUp(item, position);
    }
  }

  void GiveUp(Item& item, size_t position) {
    item.given_up[position] = true;
    given_up_.push_back({&item, position});
  }

  // The heaviest preference may not have been the one in the way.
  void TakeBackTheHarmless(int64_t unplaced) {
    for (size_t i = 0; i < std::min(given_up_.size(), kMaxRounds); ++i) {
      const auto [item, position] = given_up_[i];
      item->given_up[position] = false;
      const bool keeps_pods_out = PackHonouringPreferences().unplaced > unplaced;
      item->given_up[position] = keeps_pods_out;
    }
  }

  size_t NumberOf(const kube::PodTerm& term) const {
    return HasNeighbour(model_, empty_, term) == Answer::kNo ? terms_.NumberOf(term) : kMetOnEveryNode;
  }

  // Makes the item require its own affinity and these preferences. The nodes of an earlier packing point to the pod
  // that this replaces.
  void Require(const std::vector<size_t>& positions, Item& item) const {
    item.required_terms.clear();
    for (const kube::PodTerm& term : item.workload.pod->constraints->affinity) {
      if (IsOnHostname(&term)) item.required_terms.push_back(NumberOf(term));
    }
    std::shared_ptr<kube::Pod> stricter;
    for (const size_t position : positions) {
      const kube::PodTerm& term = *TermAt(item, position);
      if (item.preferences[position].repels()) {
        if (!stricter) stricter = std::make_shared<kube::Pod>(*item.workload.pod);
        stricter->anti_affinity.push_back(term);
      } else {
        item.required_terms.push_back(NumberOf(term));
      }
    }
    item.stricter = std::move(stricter);
    item.demand.pod = item.stricter ? item.stricter.get() : item.workload.pod.get();
  }

  Packing PackHonouringPreferences() {
    for (Item& item : items_) Require(Honoured(item), item);
    return PackItems();
  }

  Packing PackIgnoringPreferences() {
    for (Item& item : items_) Require({}, item);
    return PackItems();
  }

  Packing PackItems() const {
    return Pack(
        {.model = model_, .empty = empty_, .items = items_, .term_count = terms_.count(), .progress = progress_});
  }

  const NodeModel& model_;
  const NodeState& empty_;
  std::vector<Item>& items_;
  const Progress& progress_;
  TermNumbers terms_;
  std::vector<ItemPreference> given_up_;  // For being in the way, in that order.
};

}  // namespace

PreferredPacking PackWithPreferences(const NodeModel& model, const NodeState& empty, std::vector<Item>& items,
                                     const Progress& progress) {
  return PreferencePacker(model, empty, items, progress).Run();
}

int64_t StepsOfRelaxation(const Item& item) {
  if (!item.tolerated.empty()) return std::ssize(item.preferences) + 1;
  size_t steps = item.given_up.size();
  while (steps > 0 && !item.given_up[steps - 1]) --steps;
  return static_cast<int64_t>(steps);
}

}  // namespace estimator
