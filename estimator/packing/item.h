// Workloads, ready to be packed onto nodes of one kind.
#pragma once

#include <memory>
#include <vector>

#include "estimator/fit/relaxation.h"
#include "estimator/manifests/workloads.h"
#include "estimator/packing/marks.h"
#include "estimator/packing/room.h"

namespace estimator {

// Affinity terms go by numbers, so that each selector meets each pod only once. This one stands for all that select a
// pod of the empty node.
inline constexpr size_t kMetOnEveryNode = 0;

struct Item {
  Workload workload;
  Demand demand;
  Room need;
  double size = 0;   // The sum, over every resource, of its share of a node.
  size_t shape = 0;  // The same for items that any node would treat alike.

  std::vector<Preference> preferences;  // Heaviest first.
  std::vector<bool> given_up;           // By preference.
  std::vector<kube::Taint> tolerated;   // PreferNoSchedule taints that it would rather avoid.
  // While a preferred anti-affinity is honoured, `demand` is of this copy of the pod, which requires it.
  std::shared_ptr<const kube::Pod> stricter;
  std::vector<size_t> company;  // Each of these terms must select a pod on its node.
  Marks selected_by;
  bool sought = false;  // Whether `selected_by` has any.

  std::vector<Preference> GivenUp() const;
};

// Largest first, in an order that does not depend on the order given.
std::vector<Item> ItemsOf(const NodeModel& model, std::vector<Workload> workloads);

}  // namespace estimator
