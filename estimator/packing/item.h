// Workloads, ready to be packed.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "estimator/fit/relaxation.h"
#include "estimator/manifests/workloads.h"
#include "estimator/packing/resource_vector.h"

namespace estimator {

// One workload, whose pods are all alike.
struct Item {
  Workload workload;
  size_t shape = 0;  // The same for items that any kubelet would treat alike.
  // Set for one pod that runs on that site. It stays there if the workload wants none, and else it leaves.
  std::optional<size_t> home;

  std::vector<Preference> preferences;  // Heaviest first.
  std::vector<bool> given_up;           // By preference.
  std::vector<kube::Taint> tolerated;   // PreferNoSchedule taints that it would rather avoid.

  const kube::Pod& pod() const { return *workload.pod; }
  std::vector<Preference> GivenUp() const;
  // The positions of the preferences that bear on the packing, and that it has not given up.
  std::vector<size_t> Honoured() const;
  // Null for a preference among nodes.
  const kube::PodTerm* TermOfPreference(size_t position) const;
};

// In an order that does not depend on the order given, and with their shapes numbered.
std::vector<Item> InOrder(std::vector<Item> items);
std::vector<Item> ItemsOf(std::vector<Workload> workloads);

// A pod in the terms of one sort of node.
struct Fitting {
  std::shared_ptr<const kube::Pod> pod;
  Demand demand;
  ResourceVector needed;
};

Fitting FittingOf(const NodeModel& model, const std::shared_ptr<const kube::Pod>& pod);

// How much of a node one pod takes.
struct Share {
  double sum = 0;      // Over every resource but the count of pods, of which each takes one.
  double largest = 0;  // Of any resource.
};

Share ShareOf(const NodeModel& model, const Demand& demand);

// So many pods of one item.
struct Load {
  const Fitting* fitting = nullptr;
  int64_t count = 0;
  size_t shape = 0;
};

}  // namespace estimator
