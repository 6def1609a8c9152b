#include "estimator/packing/rules.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "estimator/judge/affinity.h"
#include "estimator/judge/spread.h"
#include "kube/objects/pod_selectors.h"

namespace estimator {
namespace {

// Some seconds' worth. Real selectors pick a few workloads each.
constexpr int64_t kMostMeetings = 20'000'000;

enum class Role : uint8_t {
  kSought,   // The pods that all its terms may select.
  kAvoided,  // Those that its term surely selects.
  kOwners,   // Those that have its term as an anti-affinity.
  kSpread,
};

struct CounterKey {
  Role role = Role::kSought;
  std::string topology_key;
  std::vector<kube::PodTerm> terms;
  // Of a spread rule: all that decides which nodes count.
  std::vector<kube::SpreadRule> spread;
  std::optional<kube::Constraints> scope;

  auto operator<=>(const CounterKey&) const = default;
};

CounterKey KeyOfTerm(Role role, kube::PodTerm term) {
  term.weight = 0;
  return {.role = role, .topology_key = term.topology_key, .terms = {std::move(term)}};
}

CounterKey KeyOfSpread(const kube::Pod& owner, const kube::SpreadRule& rule) {
  const kube::Constraints& all = *owner.constraints;
  return {.role = Role::kSpread,
          .topology_key = rule.topology_key,
          .terms = {{.pods = rule.pods, .namespaces = {owner.name_space}}},
          .spread = {rule},
          .scope = kube::Constraints{.node_selector = all.node_selector,
                                     .required_node_terms = all.required_node_terms,
                                     .spread = all.spread,
                                     .tolerations = all.tolerations}};
}

void SortUnique(std::vector<size_t>& numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
}

}  // namespace

int64_t Tallies::Of(size_t counter) const {
  const auto entry = std::ranges::lower_bound(entries_, counter, {}, &Entry::first);
  return entry != entries_.end() && entry->first == counter ? entry->second : 0;
}

void Tallies::Add(size_t counter, int64_t pods) {
  auto entry = std::ranges::lower_bound(entries_, counter, {}, &Entry::first);
  if (entry == entries_.end() || entry->first != counter) entry = entries_.emplace(entry, counter, 0);
  entry->second += pods;
}

bool ItemRules::Raises(size_t counter) const { return std::ranges::binary_search(raises, counter); }

// First gives every term a counter, and then puts each pod to the terms.
class Rules::Builder {
 public:
  Builder(Rules& rules, Preferences preferences) : rules_(rules), ground_(rules.ground_), preferences_(preferences) {}

  void Run() {
    const std::span<const Item> items = ground_.items();
    for (size_t i = 0; i < items.size(); ++i) AddNeeds(items[i], rules_.of_items_[i]);
    for (size_t site = 0; site < ground_.sites().size(); ++site) {
      for (const kube::Pod* pod : ground_.sites()[site].state.pods) {
        for (const kube::PodTerm& term : pod->anti_affinity) rules_.on_sites_[site].Add(AddAvoidance(term).owners, 1);
      }
    }
    if (keys_.empty()) return;
    for (size_t i = 0; i < items.size(); ++i) AddMatches(items[i].pod(), rules_.of_items_[i]);
    for (size_t site = 0; site < ground_.sites().size(); ++site) {
      for (const kube::Pod* pod : ground_.sites()[site].state.pods) {
        for (const size_t counter : CountersOf(*pod)) rules_.on_sites_[site].Add(counter, 1);
      }
    }
  }

 private:
  struct Avoidance {
    size_t avoided = 0;
    size_t owners = 0;
  };

  size_t NumberOf(CounterKey key) {
    const auto [entry, is_new] = numbers_.try_emplace(std::move(key), keys_.size());
    if (!is_new) return entry->second;
    const CounterKey& kept = entry->first;
    keys_.push_back(&kept);
    rules_.counters_.push_back({.wide_key = ground_.WideKey(kept.topology_key)});
    const kube::PodTerm& term = kept.terms.front();
    if (kept.role != Role::kOwners && term.pods)
      selectors_.Add(entry->second, *term.pods, term.namespace_selector ? std::vector<std::string>() : term.namespaces);
    return entry->second;
  }

  Avoidance AddAvoidance(const kube::PodTerm& term) {
    const size_t avoided = NumberOf(KeyOfTerm(Role::kAvoided, term));
    const auto [entry, is_new] = owners_.try_emplace(avoided);
    if (is_new) entry->second = NumberOf(KeyOfTerm(Role::kOwners, term));
    return {avoided, entry->second};
  }

  size_t Avoid(const kube::PodTerm& term, ItemRules& rules) {
    const Avoidance avoidance = AddAvoidance(term);
    rules.needs_none.push_back(avoidance.avoided);
    rules.raises.push_back(avoidance.owners);
    return avoidance.avoided;
  }

  size_t AddSpread(const kube::Pod& owner, const kube::SpreadRule& rule) {
    const size_t number = NumberOf(KeyOfSpread(owner, rule));
    Counter& counter = rules_.counters_[number];
    if (counter.spread != nullptr) return number;
    counter.spread = &rule;
    counter.owner = owner.constraints.get();
    if (!counter.wide_key) return number;
    const auto counts_on = [&](size_t site) { return rules_.CountsOn(number, site); };
    for (const Pool& pool : ground_.pools()) {
      const size_t unlike = NamesNodes(*counter.owner) ? pool.sites.size() : 1;
      const std::optional<size_t> domain = pool.domains[*counter.wide_key];
      if (domain && std::ranges::any_of(std::span(pool.sites).first(unlike), counts_on))
        counter.domains.push_back(*domain);
    }
    SortUnique(counter.domains);
    return number;
  }

  void AddNeeds(const Item& item, ItemRules& rules) {
    const kube::Constraints& constraints = *item.pod().constraints;
    for (const kube::PodTerm& term : item.pod().anti_affinity) Avoid(term, rules);
    // The scheduler looks for one pod that all the terms select.
    for (const kube::PodTerm& term : constraints.affinity)
      rules.needs_some.push_back(NumberOf({.topology_key = term.topology_key, .terms = constraints.affinity}));
    for (const kube::SpreadRule& rule : constraints.spread)
      rules.spread.push_back({AddSpread(item.pod(), rule), rule.max_skew, rule.min_domains});
    if (preferences_ == Preferences::kIgnored) return;
    for (const size_t position : item.Honoured()) {
      const kube::PodTerm& term = *item.TermOfPreference(position);
      const size_t counter = item.preferences[position].repels()
                                 ? Avoid(term, rules)
                                 : rules.needs_some.emplace_back(NumberOf(KeyOfTerm(Role::kSought, term)));
      rules.preferred.emplace_back(position, counter);
    }
  }

  bool IsCountedBy(const CounterKey& key, const kube::Pod& pod) const {
    const Answer selected = AllSelect(key.terms, pod, ground_.namespaces());
    if (key.role == Role::kSought) return selected != Answer::kNo;
    if (key.role == Role::kSpread && (pod.terminating || key.terms.front().pods->empty())) return false;
    return selected == Answer::kYes;
  }

  std::vector<size_t> CountersOf(const kube::Pod& pod) {
    std::vector<size_t> counters = selectors_.MaySelect(pod);
    meetings_ += std::ssize(counters);
    if (meetings_ > kMostMeetings)
      Fail("the selectors of affinity and spread meet pods more often than the limit of {} times", kMostMeetings);
    std::erase_if(counters, [&](size_t counter) { return !IsCountedBy(*keys_[counter], pod); });
    return counters;
  }

  void AddMatches(const kube::Pod& pod, ItemRules& rules) {
    for (const size_t counter : CountersOf(pod)) {
      rules.raises.push_back(counter);
      if (keys_[counter]->role == Role::kAvoided) rules.needs_none.push_back(owners_.at(counter));
    }
    for (std::vector<size_t>* numbers : {&rules.raises, &rules.needs_none, &rules.needs_some}) SortUnique(*numbers);
    for (const size_t counter : rules.raises) rules_.counters_[counter].counts_an_item = true;
    const auto is_wide = [&](size_t counter) { return rules_.counters_[counter].wide_key.has_value(); };
    rules.has_wide_needs = std::ranges::any_of(rules.needs_none, is_wide) ||
                           std::ranges::any_of(rules.needs_some, is_wide) ||
                           std::ranges::any_of(rules.spread, is_wide, &SpreadLimit::counter);
  }

  Rules& rules_;
  const Ground& ground_;
  Preferences preferences_;
  std::map<CounterKey, size_t> numbers_;
  std::vector<const CounterKey*> keys_;  // By counter.
  std::map<size_t, size_t> owners_;      // By the counter of the pods that they avoid.
  kube::PodSelectors selectors_;
  int64_t meetings_ = 0;
};

Rules::Rules(const Ground& ground, Preferences preferences)
    : ground_(ground), of_items_(ground.items().size()), on_sites_(ground.sites().size()) {
  Builder(*this, preferences).Run();
}

bool Rules::CountsOn(size_t counter, size_t site) const {
  const Counter& one = counters_[counter];
  return one.spread == nullptr || CountsNode(*one.spread, *one.owner, *ground_.sites()[site].model);
}

std::optional<size_t> Rules::DomainOf(size_t counter, size_t site) const {
  const std::optional<size_t> key = counters_[counter].wide_key;
  return key ? ground_.pools()[ground_.PoolOf(site)].domains[*key] : std::nullopt;
}

}  // namespace estimator
