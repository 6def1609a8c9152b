#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "estimator/judge/elsewhere.h"
#include "estimator/judge/model.h"

namespace fleet {

// Counts, domain by domain, the pods that matter to one pod's affinity and spread. Mirrors PreFilter of the scheduler's
// plugins interpodaffinity and podtopologyspread.
class Census {
 public:
  // Both must outlive this. `namespaces` may be null.
  Census(const kube::Pod& pod, const estimator::NamespaceLabels* namespaces);

  // Whether the pod has terms or rules of its own. If not, only other pods' anti-affinity can matter to it.
  static bool HasRules(const kube::Pod& pod);
  // Whether `other` can be among what is counted for `pod`, or keeps a host port from it.
  static bool Matters(const kube::Pod& other, const kube::Pod& pod);

  // To change a node, remove it as it was and add it as it is.
  void Add(const estimator::NodeModel& model, const estimator::NodeState& state) { Count(model, state, 1); }
  void Remove(const estimator::NodeModel& model, const estimator::NodeState& state) { Count(model, state, -1); }

  // The node must have been added in just this state.
  estimator::Elsewhere For(const estimator::NodeModel& model, const estimator::NodeState& state) const;
  // As if there were no other node. The pod must have no rules.
  estimator::Elsewhere Blank() const { return {.namespaces = namespaces_}; }

  // By spread rule, the fewest pods that a domain has. Only a rise of one lets the pod onto a node that had too many.
  std::vector<int64_t> LeastByRule() const;

 private:
  struct Tally {
    int64_t sure = 0;
    int64_t maybe = 0;

    void Add(estimator::Answer answer);
    void Add(const Tally& other, int64_t sign);
    estimator::Answer AnyBeside(const Tally& part) const;
  };
  using ByDomain = std::map<std::string, Tally, std::less<>>;

  // The pods that one term looks for.
  struct Search {
    std::string topology_key;
    std::function<estimator::Answer(const kube::Pod&)> selects;
    std::vector<estimator::Answer> estimator::Elsewhere::* answers = nullptr;
    ByDomain found;
    Tally anywhere;

    Tally On(const estimator::NodeState& state) const;
  };

  struct SpreadCount {
    struct Domain {
      int64_t nodes = 0;
      int64_t pods = 0;
    };
    std::map<std::string, Domain, std::less<>> domains;
    std::map<int64_t, int64_t> domains_by_pods;  // How many domains have each count.
  };

  void Count(const estimator::NodeModel& model, const estimator::NodeState& state, int64_t sign);
  void CountSpread(size_t rule, const estimator::NodeModel& model, const estimator::NodeState& state, int64_t sign);
  estimator::Elsewhere::Spread SpreadFor(size_t rule, const estimator::NodeModel& model,
                                         const estimator::NodeState& state) const;
  // By topology key, the node's pods whose anti-affinity selects ours.
  ByDomain RepellersOn(const estimator::NodeState& state) const;

  const kube::Pod& pod_;
  const estimator::NamespaceLabels* namespaces_;
  std::vector<Search> searches_;
  std::map<std::string, ByDomain, std::less<>> repellers_;  // By topology key.
  std::vector<SpreadCount> spread_;
};

}  // namespace fleet
