// Would these workloads be admitted on this node?
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "estimator/fit/eviction.h"
#include "estimator/fit/explanation.h"
#include "estimator/fit/relaxation.h"
#include "estimator/manifests/workloads.h"

namespace estimator {

struct FitOptions {
  bool evict = false;
  std::optional<int64_t> priority;  // The pod's, in place of what its manifest says.
};

struct WorkloadFit {
  Workload workload;
  int64_t placed = 0;
  int64_t replicas = 0;  // How many would fit, whatever is wanted.
  bool replicas_cut_short = false;
  bool replicas_uncertain = false;  // The count rests on a guess at the kubelet's choice of devices.
  std::string limited_by;           // What stops the next.
  // These are of the first replica that does not fit, or else of the first.
  Verdict verdict;
  Relaxation relaxation;
  std::optional<Explanation> explanation;  // Nothing past the limit of workloads that are explained.
  std::optional<kube::Pod> nearest;

  bool fits() const { return placed == workload.wanted; }
};

struct FitAnswer {
  std::shared_ptr<const NodeModel> model;
  std::vector<WorkloadFit> workloads;
  size_t headline = 0;                     // The first that does not fit, or else the first that wants a pod.
  std::optional<EvictionAdvice> eviction;  // For the headline's pod.
  std::vector<PassedOver> passed_over;
  std::vector<std::string> caveats;  // Why the answer may not be exact.

  bool fits() const { return workloads[headline].fits(); }
};

// Places the workloads one after another. Pure.
FitAnswer Fit(const std::shared_ptr<const NodeModel>& model, const Input& input, const FitOptions& options = {});

// The workload as this node's cluster would take it.
Workload OnNode(const NodeModel& model, Workload workload);

// The first thing that stops the pod, in a line; empty if it fits.
std::string Summary(const Verdict& verdict);

}  // namespace estimator
