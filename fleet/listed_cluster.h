#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "estimator/manifests/workloads.h"
#include "fleet/published_node.h"

namespace fleet {

struct BoundPod {
  std::shared_ptr<kube::Pod> pod;
  WallTime started;  // When the kubelet first saw it, to the second.
};

BoundPod ReadBoundPod(JsonView object);

// Gives the pods of one node, as a list has them, their arrivals. Those go on from `last_arrival`, which is advanced.
kube::Pods InOrderOfArrival(std::vector<BoundPod> bound, uint64_t& last_arrival);

// What is wanted of the pods, beyond what the nodes' models need.
struct PodReading {
  bool for_moving = false;
  estimator::Input* waiting = nullptr;  // If set, it gets the pods that have no node.
};

// Gathers the items of the API server's lists, in any order, and keeps only the fields that are in use. An item that
// cannot be read makes its node unknown.
class ListedCluster {
 public:
  explicit ListedCluster(PodReading reading = {}) : reading_(reading) {}

  void AddNode(JsonView object);
  void AddCnr(JsonView object);
  void AddPod(JsonView object);
  void AddNamespace(JsonView object);
  // For a list that starts again.
  void ForgetNodes() { nodes_.clear(); }
  void ForgetCnrs() { cnrs_.clear(); }
  void ForgetPods();
  void ForgetNamespaces() { namespaces_.reset(); }

  Fleet Finish(WallTime read_at) &&;

 private:
  struct PodsOfNode {
    std::vector<BoundPod> pods;
    Problem unread;
  };

  PodReading reading_;
  std::map<std::string, PublishedNode> nodes_;
  std::map<std::string, PublishedCnr> cnrs_;
  std::map<std::string, PodsOfNode> pods_;
  std::optional<estimator::NamespaceLabels> namespaces_;
};

}  // namespace fleet
