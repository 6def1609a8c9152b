#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "estimator/judge/elsewhere.h"
#include "estimator/judge/model.h"

namespace estimator {

// What a pod wants, in one node's terms. The pod, and `elsewhere`, must outlive it.
struct Demand {
  const kube::Pod* pod = nullptr;
  const kube::Constraints* constraints = nullptr;  // Never null.
  kube::QosClass qos = kube::QosClass::kBestEffort;
  std::vector<int64_t> requests;  // By node resource.
  kube::ResourceList lacking;     // Requests for what the node does not have at all.
  PodRequest of_managers;         // What it asks of the CPU, memory and device managers.
  // The extended resources that it requests and that DRA may back here. They count in none of the above.
  std::vector<std::string> left_to_dra;
  bool compares_taint_values = false;    // Its tolerations Gt and Lt work on this node.
  const Elsewhere* elsewhere = nullptr;  // Null where only this node is in view.
};

// All that DemandOf reads of a model, as a key.
std::string TermsOf(const NodeModel& model);

// It holds for any state of any node with the same TermsOf.
Demand DemandOf(const NodeModel& model, const kube::Pod& pod, const Elsewhere* elsewhere = nullptr);

// One pod's requests by node resource, with 1 for the count of pods.
std::vector<int64_t> RequestAmounts(const NodeModel& model, const kube::ResourceList& requests);

}  // namespace estimator
