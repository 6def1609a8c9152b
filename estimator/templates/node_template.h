// A node that does not exist yet.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "estimator/node/empty_node.h"

namespace estimator {

struct NodeTemplate {
  NodeSpec spec;
  std::string kubelet_version;           // Empty stands for kube::kUnstatedMinor.
  std::vector<std::string> dra_drivers;  // Those that offer devices on it.
  kube::Pods pods;                       // Those that every such node runs, each named after its DaemonSet or manifest.
  std::optional<double> price;
  std::vector<std::string> assumptions;
  std::optional<WallTime> read_at;  // Of the real node that it was made from just now.
};

// Fails if that would make more than 65,536 devices.
void AddDevices(const std::string& resource, int64_t count, const topology::NumaSet& nodes, kube::DeviceMap& devices);

// Evenly over the NUMA nodes that have CPUs, and says so.
void SpreadDevices(const std::string& resource, int64_t count, NodeTemplate& made);

// A pod as a template holds it: it tolerates all, and its node's selection has been settled.
std::shared_ptr<const kube::Pod> AsResident(kube::Pod pod, std::string name);

// The node once its kubelet has started and admitted the template's pods.
snapshot::Snapshot Imagine(NodeTemplate from);

}  // namespace estimator
