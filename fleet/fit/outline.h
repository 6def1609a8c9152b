#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "estimator/manifests/workloads.h"
#include "fleet/fleet.h"

namespace fleet {

// What is kept of each node while one question is answered: enough to place that question's pods, and a twentieth of a
// full node's size.
struct Outline {
  size_t position = 0;  // In the fleet.
  std::string name;
  Problem unknown;
  bool selected = false;
  // Null as for a Member. It is WithoutResidents.
  std::shared_ptr<const estimator::NodeModel> model;
  // By workload, its pod as this node's cluster would take it.
  std::vector<std::shared_ptr<const kube::Pod>> pods;
  std::vector<size_t> runs;  // The exported workloads that have a pod here.

  bool is_candidate() const { return selected && unknown.empty(); }
  bool Runs(size_t workload) const { return std::ranges::find(runs, workload) != runs.end(); }
};

// The model without its residents, holders and device ids, and with only the pods that matter.
std::shared_ptr<const estimator::NodeModel> WithoutResidents(const estimator::NodeModel& full,
                                                             const std::function<bool(const kube::Pod&)>& matters);

Outline OutlineOf(size_t position, const Member& member, const estimator::Input& input, const Selection& selection);

}  // namespace fleet
