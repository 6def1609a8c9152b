#include "extender/judge/pod_shape.h"

#include <algorithm>
#include <utility>

namespace extender {
namespace {

constexpr size_t kShapesKept = 256;

// Pod affinity and spread are the scheduler's business.
kube::Pod KubeletsPartOf(const kube::Pod& pod) {
  kube::Pod part{.containers = pod.containers,
                 .pod_resources = pod.pod_resources,
                 .overhead = pod.overhead,
                 .host_ports = pod.host_ports,
                 .priority = pod.priority,
                 .reported_qos = pod.reported_qos};
  if (!pod.constraints) return part;
  const kube::Constraints& all = *pod.constraints;
  part.constraints =
      std::make_shared<const kube::Constraints>(kube::Constraints{.node_selector = all.node_selector,
                                                                  .required_node_terms = all.required_node_terms,
                                                                  .tolerations = all.tolerations,
                                                                  .sysctls = all.sysctls,
                                                                  .operating_system = all.operating_system,
                                                                  .node_features = all.node_features});
  return part;
}

}  // namespace

const estimator::Demand& PodShape::DemandOn(const estimator::NodeModel& model, size_t terms) {
  const auto known = demands_.find(terms);
  return known != demands_.end() ? known->second : demands_.emplace(terms, DemandOf(model, pod_)).first->second;
}

std::shared_ptr<PodShape> ShapePool::ShapeOf(const kube::Pod& pod) {
  kube::Pod part = KubeletsPartOf(pod);
  const auto known = std::ranges::find(recent_, part, &PodShape::pod);
  if (known != recent_.end()) {
    std::rotate(recent_.begin(), known, known + 1);
  } else {
    if (recent_.size() == kShapesKept) recent_.pop_back();
    recent_.push_front(std::make_shared<PodShape>(++last_id_, std::move(part)));
  }
  return recent_.front();
}

kube::Pod AsCandidate(kube::Pod pod) {
  pod.uid.clear();
  if (!pod.constraints) pod.constraints = std::make_shared<const kube::Constraints>();
  return pod;
}

}  // namespace extender
