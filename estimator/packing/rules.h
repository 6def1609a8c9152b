// Affinity, anti-affinity and spread as counters of pods, so that each selector meets each pod only once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "estimator/packing/ground.h"

namespace estimator {

// It counts certain pods in each domain of a topology key.
struct Counter {
  std::optional<size_t> wide_key;  // Nothing for the hostname, where each node is a domain.
  // Set for a spread rule, which counts only on the nodes that its pod could use.
  const kube::SpreadRule* spread = nullptr;
  const kube::Constraints* owner = nullptr;
  std::vector<size_t> domains;  // Of a wide spread rule: those that have such a node or kind.
  bool counts_an_item = false;
};

// The counters of one node. Few of them are not 0.
class Tallies {
 public:
  using Entry = std::pair<size_t, int64_t>;

  int64_t Of(size_t counter) const;
  void Add(size_t counter, int64_t pods);
  void Clear() { entries_.clear(); }
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::vector<Entry> entries_;  // By counter.
};

struct SpreadLimit {
  size_t counter = 0;
  int64_t max_skew = 1;
  int64_t min_domains = 1;
};

// What a pod of one item means for the counters, and what it needs of them in the domain that it goes to.
struct ItemRules {
  std::vector<size_t> raises;  // Sorted.
  std::vector<size_t> needs_none;
  std::vector<size_t> needs_some;  // A follower has any, and the items that raise them are its targets.
  std::vector<SpreadLimit> spread;
  std::vector<std::pair<size_t, size_t>> preferred;  // The position of each honoured preference, and its counter.
  bool has_wide_needs = false;

  bool Raises(size_t counter) const;
  bool IsFollower() const { return !needs_some.empty(); }
};

enum class Preferences : uint8_t { kHonoured, kIgnored };

class Rules {
 public:
  // An honoured preference counts as required. Fails if the selectors and the pods match too often.
  Rules(const Ground& ground, Preferences preferences);

  const std::vector<Counter>& counters() const { return counters_; }
  const ItemRules& Of(size_t item) const { return of_items_[item]; }
  // From the pods that it has before the plan.
  const Tallies& OnSite(size_t site) const { return on_sites_[site]; }

  // Whether the counter heeds the pods of that site.
  bool CountsOn(size_t counter, size_t site) const;
  // Nothing for a counter of hostnames, or if the site lacks its label.
  std::optional<size_t> DomainOf(size_t counter, size_t site) const;

 private:
  class Builder;

  const Ground& ground_;
  std::vector<Counter> counters_;
  std::vector<ItemRules> of_items_;
  std::vector<Tallies> on_sites_;
};

}  // namespace estimator
