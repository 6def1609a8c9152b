// Workloads, ready to be packed onto nodes of one kind.
#pragma once

#include <boost/dynamic_bitset/dynamic_bitset.hpp>
#include <cstddef>
#include <memory>
#include <vector>

#include "estimator/fit/relaxation.h"
#include "estimator/manifests/workloads.h"
#include "estimator/packing/resource_vector.h"

namespace estimator {

// The pod affinity terms on the hostname go by numbers, so that each selector meets each pod only once. A TermSet has a
// bit for each number.
using TermSet = boost::dynamic_bitset<>;
// This number stands for every term that selects a pod of the empty node.
inline constexpr size_t kMetOnEveryNode = 0;

// One workload, whose pods are all alike.
struct Item {
  Workload workload;
  Demand demand;
  ResourceVector needed;
  double size = 0;   // The sum, over every resource, of its share of a node.
  size_t shape = 0;  // The same for items that any node would treat alike.

  std::vector<Preference> preferences;  // Heaviest first.
  std::vector<bool> given_up;           // By preference.
  std::vector<kube::Taint> tolerated;   // PreferNoSchedule taints that it would rather avoid.
  // While a preferred anti-affinity is honoured, `demand` is of this copy of the pod, which requires it.
  std::shared_ptr<const kube::Pod> stricter;

  std::vector<size_t> required_terms;  // Each must select a pod on its node. Honoured preferences are among them.
  TermSet selected_by;                 // Of size 0 if no term selects it.

  // A follower must join certain pods, and those are targets. An item can be both, even its own target.
  bool IsFollower() const { return !required_terms.empty(); }
  bool IsTarget() const { return !selected_by.empty(); }
  bool IsOnlyTarget() const { return IsTarget() && !IsFollower(); }
  bool IsSelectedBy(size_t term) const { return IsTarget() && selected_by.test(term); }

  std::vector<Preference> GivenUp() const;
};

// Largest first, in an order that does not depend on the order given.
std::vector<Item> ItemsOf(const NodeModel& model, std::vector<Workload> workloads);

}  // namespace estimator
