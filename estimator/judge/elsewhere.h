// What the pods on all other nodes mean for one pod on one node. With it, the filters decide what one node cannot.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/format/fwd.h"

namespace estimator {

// To a question that may depend on other nodes' pods, or on the labels of namespaces.
enum class Answer : uint8_t { kYes, kNo, kUnknown };

using NamespaceLabels = std::map<std::string, StringMap, std::less<>>;  // By name.

// A node's domain, for a term or a rule, is all the nodes that have the same value of its topology key.
struct Elsewhere {
  struct Spread {
    int64_t in_domain = 0;               // The pods that the rule counts on the other nodes of this node's domain.
    bool node_counts = false;            // Whether the rule counts this node's pods.
    bool domain_counts = false;          // Whether it counts those of any node of the domain.
    std::optional<int64_t> least_other;  // The fewest that another domain has. Nothing if there is no other.
    bool too_few_domains = false;        // Fewer than its minDomains.
  };

  const NamespaceLabels* namespaces = nullptr;  // Null if they are unknown.
  // By term: whether another node of the domain has a pod that the term selects.
  std::vector<Answer> anti_affinity;
  std::vector<Answer> preferred_affinity;
  std::vector<Answer> preferred_anti_affinity;
  // The same, of a pod that all the required affinity terms select.
  std::vector<Answer> affinity;
  Answer affinity_anywhere = Answer::kNo;
  Answer repelled = Answer::kNo;  // By the anti-affinity of a pod on another node.
  std::vector<Spread> spread;     // By rule.
};

}  // namespace estimator
