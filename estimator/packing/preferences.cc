#include "estimator/packing/preferences.h"

#include <algorithm>
#include <map>

#include "estimator/judge/affinity.h"

namespace estimator {
namespace {

// Each is a whole packing. In the last, all that are still in the way go at once.
constexpr int kMaxRounds = 16;

bool OnHostname(const kube::PodTerm* term) { return term != nullptr && term->topology_key == kube::kHostnameLabel; }

// What an affinity term has found among the items.
struct Find {
  size_t number = 0;
  bool any = false;
};

class Negotiation {
 public:
  Negotiation(const NodeModel& model, const NodeState& empty, std::vector<Item>& items, const Progress& progress)
      : model_(model), empty_(empty), items_(items), progress_(progress) {}

  PreferredPacking Run() {
    for (Item& item : items_) GiveUpTheImpossible(item);
    PreferredPacking result{PackAsAgreed()};
    Packing& packing = result.packing;
    std::vector<std::pair<Item*, size_t>> dropped;
    for (int round = 1; GiveUpHeaviest(packing, round == kMaxRounds, dropped); ++round) packing = PackAsAgreed();
    // The heaviest may not have been the one in the way.
    dropped.resize(std::min<size_t>(dropped.size(), kMaxRounds));
    for (const auto& [item, position] : dropped) {
      item->given_up[position] = false;
      item->given_up[position] = PackAsAgreed().unplaced > packing.unplaced;
    }
    if (std::ranges::any_of(items_, [](const Item& item) { return !Honoured(item).empty(); })) {
      const Packing plain = PackAsAgreed(false);
      packing = PackAsAgreed();
      if (plain.nodes < packing.nodes && plain.unplaced <= packing.unplaced)
        result.nodes_without_preferences = plain.nodes;
    } else if (!dropped.empty()) {
      packing = PackAsAgreed();
    }
    return result;
  }

 private:
  static const kube::PodTerm* TermOf(const Item& item, size_t position) {
    return PodTermOf(*item.workload.pod->constraints, item.preferences[position]);
  }

  // The positions of those that bear on the packing.
  static std::vector<size_t> Honoured(const Item& item) {
    std::vector<size_t> positions;
    for (size_t i = 0; i < item.preferences.size(); ++i) {
      if (!item.given_up[i] && OnHostname(TermOf(item, i))) positions.push_back(i);
    }
    return positions;
  }

  // Marks the items that the term selects, and returns whether there are any.
  bool Seek(const kube::PodTerm& term) {
    const auto [entry, fresh] = finds_.try_emplace(term, Find{.number = kMetOnEveryNode + 1 + finds_.size()});
    Find& find = entry->second;
    for (size_t i = 0; fresh && i < items_.size(); ++i) {
      if (Selects(term, *items_[i].workload.pod) == Answer::kNo) continue;
      items_[i].selected_by.Insert(find.number);
      find.any = items_[i].sought = true;
    }
    return find.any;
  }

  size_t NumberOf(const kube::PodTerm& term) const {
    return HasNeighbour(model_, empty_, term) == Answer::kNo ? finds_.at(term).number : kMetOnEveryNode;
  }

  void GiveUpTheImpossible(Item& item) {
    for (const kube::PodTerm& term : item.demand.constraints->affinity) {
      if (OnHostname(&term)) Seek(term);
    }
    Relaxation on_empty = Relax(model_, empty_, item.demand);
    item.tolerated = std::move(on_empty.tolerated);
    item.preferences = PreferencesOf(*item.demand.constraints);
    for (size_t i = 0; i < item.preferences.size(); ++i) {
      const kube::PodTerm* term = TermOf(item, i);
      const bool unmet = std::ranges::count(on_empty.unmet, item.preferences[i]) > 0;
      item.given_up.push_back(unmet && (!OnHostname(term) || item.preferences[i].repels() || !Seek(*term)));
    }
  }

  // Only a wish for company can keep out a pod that an empty node would take.
  bool GiveUpHeaviest(const Packing& packing, bool all, std::vector<std::pair<Item*, size_t>>& dropped) {
    const size_t before = dropped.size();
    for (size_t i = 0; i < items_.size(); ++i) {
      if (packing.placed[i] == items_[i].workload.wanted || items_[i].company.empty()) continue;
      if (Honoured(items_[i]).empty()) GiveUpRepelling(items_[i], dropped);
      for (const size_t position : Honoured(items_[i])) {
        items_[i].given_up[position] = true;
        dropped.emplace_back(&items_[i], position);
        if (!all) break;
      }
    }
    return dropped.size() > before;
  }

  // One workload's wish must not keep out another's pods.
  void GiveUpRepelling(const Item& left_out, std::vector<std::pair<Item*, size_t>>& dropped) {
    for (Item& other : items_) {
      for (const size_t position : Honoured(other)) {
        if (!other.preferences[position].repels() ||
            Selects(*TermOf(other, position), *left_out.workload.pod) == Answer::kNo)
          continue;
        other.given_up[position] = true;
        dropped.emplace_back(&other, position);
      }
    }
  }

  void Harden(const std::vector<size_t>& honoured, Item& item) const {
    item.company.clear();
    for (const kube::PodTerm& term : item.workload.pod->constraints->affinity) {
      if (OnHostname(&term)) item.company.push_back(NumberOf(term));
    }
    std::shared_ptr<kube::Pod> stricter;
    for (const size_t position : honoured) {
      if (!item.preferences[position].repels()) {
        item.company.push_back(NumberOf(*TermOf(item, position)));
        continue;
      }
      if (!stricter) stricter = std::make_shared<kube::Pod>(*item.workload.pod);
      stricter->anti_affinity.push_back(*TermOf(item, position));
    }
    item.stricter = std::move(stricter);
    item.demand.pod = (item.stricter ? item.stricter : item.workload.pod).get();
  }

  // The nodes of an earlier packing point to pods that this replaces.
  Packing PackAsAgreed(bool with_preferences = true) {
    for (Item& item : items_) Harden(with_preferences ? Honoured(item) : std::vector<size_t>(), item);
    return Pack(model_, empty_, items_, progress_);
  }

  const NodeModel& model_;
  const NodeState& empty_;
  std::vector<Item>& items_;
  const Progress& progress_;
  std::map<kube::PodTerm, Find> finds_;
};

}  // namespace

PreferredPacking PackWithPreferences(const NodeModel& model, const NodeState& empty, std::vector<Item>& items,
                                     const Progress& progress) {
  return Negotiation(model, empty, items, progress).Run();
}

int64_t StepsOfRelaxation(const Item& item) {
  if (!item.tolerated.empty()) return std::ssize(item.preferences) + 1;
  size_t steps = item.given_up.size();
  while (steps > 0 && !item.given_up[steps - 1]) --steps;
  return static_cast<int64_t>(steps);
}

}  // namespace estimator
