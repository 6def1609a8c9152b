#include "fleet/fit/census.h"

#include <algorithm>

#include "estimator/judge/affinity.h"
#include "estimator/judge/spread.h"

namespace fleet {
namespace {

using estimator::Answer;
using estimator::Elsewhere;
using estimator::NodeModel;
using estimator::NodeState;

// Null if the node is in no domain of that key.
const std::string* DomainOf(const NodeModel& model, std::string_view topology_key) {
  const auto label = model.node().labels.find(topology_key);
  return label == model.node().labels.end() ? nullptr : &label->second;
}

Answer Stronger(Answer a, Answer b) {
  if (a == Answer::kYes || b == Answer::kYes) return Answer::kYes;
  return a == Answer::kUnknown ? a : b;
}

}  // namespace

void Census::Tally::Add(Answer answer) {
  if (answer != Answer::kNo) ++(answer == Answer::kYes ? sure : maybe);
}

void Census::Tally::Add(const Tally& other, int64_t sign) {
  sure += sign * other.sure;
  maybe += sign * other.maybe;
}

Answer Census::Tally::AnyBeside(const Tally& part) const {
  if (sure > part.sure) return Answer::kYes;
  return maybe > part.maybe ? Answer::kUnknown : Answer::kNo;
}

Census::Tally Census::Search::On(const NodeState& state) const {
  Tally tally;
  for (const kube::Pod* pod : state.pods) tally.Add(selects(*pod));
  return tally;
}

Census::Census(const kube::Pod& pod, const estimator::NamespaceLabels* namespaces)
    : pod_(pod), namespaces_(namespaces), spread_(pod.constraints->spread.size()) {
  const kube::Constraints& constraints = *pod.constraints;
  const auto look_for_each = [&](const std::vector<kube::PodTerm>& terms, std::vector<Answer> Elsewhere::* answers) {
    for (const kube::PodTerm& term : terms) {
      const auto selects = [&term, namespaces](const kube::Pod& other) {
        return estimator::Selects(term, other, namespaces);
      };
      searches_.push_back({.topology_key = term.topology_key, .selects = selects, .answers = answers});
    }
  };
  look_for_each(pod.anti_affinity, &Elsewhere::anti_affinity);
  look_for_each(constraints.preferred_affinity, &Elsewhere::preferred_affinity);
  look_for_each(constraints.preferred_anti_affinity, &Elsewhere::preferred_anti_affinity);
  const auto all_select = [&constraints, namespaces](const kube::Pod& other) {
    return estimator::AllSelect(constraints.affinity, other, namespaces);
  };
  for (const kube::PodTerm& term : constraints.affinity)
    searches_.push_back({.topology_key = term.topology_key, .selects = all_select, .answers = &Elsewhere::affinity});
}

bool Census::HasRules(const kube::Pod& pod) {
  const kube::Constraints& constraints = *pod.constraints;
  return !pod.anti_affinity.empty() || !constraints.affinity.empty() || !constraints.preferred_affinity.empty() ||
         !constraints.preferred_anti_affinity.empty() || !constraints.spread.empty();
}

bool Census::Matters(const kube::Pod& other, const kube::Pod& pod) {
  const auto may_select = [](const std::vector<kube::PodTerm>& terms, const kube::Pod& selected) {
    return std::ranges::any_of(
        terms, [&](const kube::PodTerm& term) { return estimator::Selects(term, selected) != Answer::kNo; });
  };
  const kube::Constraints& constraints = *pod.constraints;
  return (!other.host_ports.empty() && !pod.host_ports.empty()) || may_select(other.anti_affinity, pod) ||
         may_select(pod.anti_affinity, other) || may_select(constraints.affinity, other) ||
         may_select(constraints.preferred_affinity, other) || may_select(constraints.preferred_anti_affinity, other) ||
         std::ranges::any_of(constraints.spread,
                             [&](const kube::SpreadRule& rule) { return estimator::Counts(rule, pod, other); });
}

Census::ByDomain Census::RepellersOn(const NodeState& state) const {
  ByDomain by_key;
  for (const kube::Pod* other : state.pods) {
    for (const kube::PodTerm& term : other->anti_affinity) {
      if (const Answer answer = estimator::Selects(term, pod_, namespaces_); answer != Answer::kNo)
        by_key[term.topology_key].Add(answer);
    }
  }
  return by_key;
}

void Census::Count(const NodeModel& model, const NodeState& state, int64_t sign) {
  for (Search& search : searches_) {
    const std::string* domain = DomainOf(model, search.topology_key);
    if (domain == nullptr) continue;
    const Tally here = search.On(state);
    search.found[*domain].Add(here, sign);
    search.anywhere.Add(here, sign);
  }
  for (const auto& [key, here] : RepellersOn(state)) {
    if (const std::string* domain = DomainOf(model, key)) repellers_[key][*domain].Add(here, sign);
  }
  for (size_t rule = 0; rule < spread_.size(); ++rule) CountSpread(rule, model, state, sign);
}

void Census::CountSpread(size_t rule, const NodeModel& model, const NodeState& state, int64_t sign) {
  const kube::SpreadRule& given = pod_.constraints->spread[rule];
  if (!estimator::CountsNode(given, *pod_.constraints, model)) return;
  SpreadCount& count = spread_[rule];
  const std::string& name = *DomainOf(model, given.topology_key);
  SpreadCount::Domain& domain = count.domains[name];
  if (domain.nodes > 0 && --count.domains_by_pods[domain.pods] == 0) count.domains_by_pods.erase(domain.pods);
  domain.nodes += sign;
  domain.pods += sign * estimator::CountFor(given, pod_, state);
  if (domain.nodes > 0) {
    ++count.domains_by_pods[domain.pods];
  } else {
    count.domains.erase(name);
  }
}

Elsewhere::Spread Census::SpreadFor(size_t rule, const NodeModel& model, const NodeState& state) const {
  const kube::SpreadRule& given = pod_.constraints->spread[rule];
  const SpreadCount& count = spread_[rule];
  Elsewhere::Spread spread{.node_counts = estimator::CountsNode(given, *pod_.constraints, model),
                           .too_few_domains = std::ssize(count.domains) < given.min_domains};
  const std::string* name = DomainOf(model, given.topology_key);
  const auto ours = name == nullptr ? count.domains.end() : count.domains.find(*name);
  spread.domain_counts = ours != count.domains.end();
  if (spread.domain_counts)
    spread.in_domain = ours->second.pods - (spread.node_counts ? estimator::CountFor(given, pod_, state) : 0);
  for (const auto& [pods, domains] : count.domains_by_pods) {
    if (spread.domain_counts && pods == ours->second.pods && domains == 1) continue;
    spread.least_other = pods;
    break;
  }
  return spread;
}

Elsewhere Census::For(const NodeModel& model, const NodeState& state) const {
  Elsewhere elsewhere = Blank();
  const auto tally_in = [](const ByDomain& tallies, const std::string* key) {
    const auto found = key == nullptr ? tallies.end() : tallies.find(*key);
    return found == tallies.end() ? Tally() : found->second;
  };
  for (const Search& search : searches_) {
    const std::string* domain = DomainOf(model, search.topology_key);
    const Tally here = domain == nullptr ? Tally() : search.On(state);
    (elsewhere.*search.answers).push_back(tally_in(search.found, domain).AnyBeside(here));
    if (search.answers == &Elsewhere::affinity)
      elsewhere.affinity_anywhere = Stronger(elsewhere.affinity_anywhere, search.anywhere.AnyBeside(here));
  }
  const ByDomain repellers_here = repellers_.empty() ? ByDomain() : RepellersOn(state);
  for (const auto& [key, by_domain] : repellers_) {
    const Answer repelled = tally_in(by_domain, DomainOf(model, key)).AnyBeside(tally_in(repellers_here, &key));
    elsewhere.repelled = Stronger(elsewhere.repelled, repelled);
  }
  for (size_t rule = 0; rule < spread_.size(); ++rule) elsewhere.spread.push_back(SpreadFor(rule, model, state));
  return elsewhere;
}

std::vector<int64_t> Census::LeastByRule() const {
  std::vector<int64_t> least;
  least.reserve(spread_.size());
  for (const SpreadCount& count : spread_)
    least.push_back(count.domains_by_pods.empty() ? 0 : count.domains_by_pods.begin()->first);
  return least;
}

}  // namespace fleet
