#pragma once

#include <optional>
#include <string>
#include <vector>

#include "estimator/fit/fit.h"

namespace fleet {

// How one pod of a workload would fare on one node as it is now: the gist of a fit, small enough to keep for every
// node.
struct Prospect {
  estimator::Conclusion conclusion = estimator::Conclusion::kUnknown;
  // If it fits:
  int64_t replicas = 0;
  bool replicas_exact = true;
  topology::CpuSet cpus;
  topology::NumaSet memory_nodes;
  topology::NumaSet device_nodes;
  bool devices_at_random = false;
  // If not:
  std::string reason;   // Shared by the nodes that refuse it for one cause.
  std::string details;  // What is particular to this node. May be empty.
  // Set where only resources are short: the sum of what share of each is lacking, on the NUMA node that lacks the
  // least.
  std::optional<double> distance;
  std::vector<std::string> would_fit_as;
  std::optional<double> change_needed;  // The distance to that size.
  std::string cure;  // Set where one rule alone keeps the pod off, such as "tolerating the taint a=b:NoSchedule".

  std::vector<estimator::NotEvaluated> not_evaluated;
  std::vector<std::string> warnings;
};

// `fit` must be of one wanted replica.
Prospect ProspectOf(const estimator::NodeModel& model, const estimator::WorkloadFit& fit);

}  // namespace fleet
