// Workloads, ready to be packed onto nodes of one kind.
#pragma once

#include <memory>
#include <vector>

#include "estimator/packing/room.h"
#include "estimator/relaxation.h"
#include "estimator/workloads.h"

namespace estimator {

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
  std::vector<const kube::PodTerm*> company;  // Each must select a pod on its node.
  bool sought = false;                        // Another's term may select it.

  std::vector<Preference> GivenUp() const;
};

// Largest first, in an order that does not depend on the order given.
std::vector<Item> ItemsOf(const NodeModel& model, std::vector<Workload> workloads);

}  // namespace estimator
