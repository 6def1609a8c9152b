#pragma once

#include <string>
#include <vector>

#include "estimator/judge/model.h"

namespace estimator {

// What a pod wants, in one node's terms. The pod must outlive it.
struct Demand {
  const kube::Pod* pod = nullptr;
  const kube::Constraints* constraints = nullptr;  // Never null.
  kube::QosClass qos = kube::QosClass::kBestEffort;
  std::vector<int64_t> requests;  // By node resource.
  kube::ResourceList lacking;     // Requests for what the node does not have at all.
  PodRequest ask;
};

Demand DemandOf(const NodeModel& model, const kube::Pod& pod);

// By node resource, with one for the pod itself.
std::vector<int64_t> RequestAmounts(const NodeModel& model, const kube::ResourceList& requests);

}  // namespace estimator
