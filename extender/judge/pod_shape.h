#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <unordered_map>

#include "estimator/judge/demand.h"

namespace extender {

// All of a pod that a kubelet's verdict depends on. The replicas of a workload have one shape, and share their rulings.
class PodShape {
 public:
  PodShape(uint64_t id, kube::Pod pod) : id_(id), pod_(std::move(pod)) {}

  uint64_t id() const { return id_; }
  const kube::Pod& pod() const { return pod_; }
  // `terms` stands for the model's NodeView::terms.
  const estimator::Demand& DemandOn(const estimator::NodeModel& model, size_t terms);

 private:
  uint64_t id_;
  kube::Pod pod_;
  std::unordered_map<size_t, estimator::Demand> demands_;
};

// Keeps the shapes that were seen last.
class ShapePool {
 public:
  std::shared_ptr<PodShape> ShapeOf(const kube::Pod& pod);

 private:
  std::deque<std::shared_ptr<PodShape>> recent_;  // The newest first.
  uint64_t last_id_ = 0;
};

// The pod as it is judged before its binding. Without a UID, an extended resource may yet be served by DRA.
kube::Pod AsCandidate(kube::Pod pod);

}  // namespace extender
