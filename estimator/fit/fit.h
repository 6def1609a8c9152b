// Would these workloads be admitted on this node?
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "estimator/fit/eviction.h"
#include "estimator/fit/explanation.h"
#include "estimator/fit/intent.h"
#include "estimator/fit/relaxation.h"
#include "estimator/manifests/workloads.h"

namespace estimator {

struct FitOptions {
  bool evict = false;
  std::optional<int64_t> priority;       // The pod's, in place of what its manifest says.
  std::span<const Elsewhere> elsewhere;  // By workload. Empty where only this node is in view.
  bool readmits = false;                 // Also name the running pods that a restarted kubelet would reject.
  Requirements requirements;             // Which a suggestion must meet.
};

struct WorkloadFit {
  Workload workload;
  int64_t placed = 0;
  int64_t replicas = 0;             // How many would fit, whatever is wanted.
  bool replicas_cut_short = false;  // More may fit.
  bool replicas_uncertain = false;  // The count rests on a guess at the kubelet's choice of devices.
  std::string limited_by;           // What stops the next.
  // These are of the first replica that was not placed, or else of the first.
  Verdict verdict;
  Relaxation relaxation;
  std::optional<Explanation> explanation;  // Nothing past the limit of workloads that are explained.
  std::optional<kube::Pod> nearest;
  bool nearest_cut_short = false;  // So a nearer one may exist, or one at all.
  // A size at which all wanted replicas fit. Set only if they do not as they are.
  std::optional<kube::Pod> suggestion;
  bool suggestion_cut_short = false;
  Shortcomings shortcomings;  // Each is of the first placed replica that has it.

  // Whether every wanted replica was placed. If not, the conclusion may yet be unknown.
  bool fits() const { return placed == workload.wanted; }
  Conclusion conclusion() const;
};

struct FitAnswer {
  std::shared_ptr<const NodeModel> model;
  std::vector<WorkloadFit> workloads;
  // The first that does not fit, or else the first that is unknown, or else the first that wants a pod.
  size_t headline = 0;
  std::optional<EvictionAdvice> eviction;  // For the headline's pod.
  std::vector<PassedOver> passed_over;
  std::vector<Caveat> caveats;  // Why the answer may not be exact.
  std::optional<std::vector<std::string>> not_admitted_again;

  bool fits() const { return workloads[headline].fits(); }
  Conclusion conclusion() const { return workloads[headline].conclusion(); }
  // Whether nothing was left unevaluated or uncounted.
  bool IsFullyEvaluated() const;
};

// Places the workloads one after another on a copy of the node's state, each replica started before the next. Pure,
// and bounded by a count of steps. Fails as bad input if eviction advice is wanted for a pod whose priority is unknown.
FitAnswer Fit(const std::shared_ptr<const NodeModel>& model, const Input& input, const FitOptions& options = {});

// The priority for which eviction is advised. Fails as bad input if it is unknown.
int64_t PriorityForEviction(const Workload& workload, const FitOptions& options);

// Of one question to several nodes: it fits if it does on one, and does not fit only if that is known of each.
Conclusion ConclusionOnAny(std::span<const FitAnswer> answers);

// The pod as this node's cluster would take it, and likewise a workload, with warnings.
std::shared_ptr<const kube::Pod> PodOnNode(const NodeModel& model, std::shared_ptr<const kube::Pod> pod);
Workload OnNode(const NodeModel& model, Workload workload);

}  // namespace estimator
