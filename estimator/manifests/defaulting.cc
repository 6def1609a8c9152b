#include "estimator/manifests/defaulting.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/format/json.h"

namespace estimator {
namespace {

using kube::RequestsAndLimits;

// Mirrors SetDefaults_ResourceList in pkg/apis/core/v1/defaults.go.
void RoundUp(kube::ResourceList& amounts) {
  for (auto& [resource, amount] : amounts) amount = amount.RoundedToMilli();
}

// What has a limit and no request is requested up to its limit.
void DefaultRequestsToLimits(RequestsAndLimits& resources) {
  resources.requests.insert(resources.limits.begin(), resources.limits.end());
  RoundUp(resources.requests);
  RoundUp(resources.limits);
}

// Mirrors defaultHugePagePodLimits in pkg/apis/core/v1/defaults.go.
void DefaultPodHugepageLimits(kube::Pod& pod) {
  RequestsAndLimits& whole = *pod.pod_resources;
  for (const auto& [resource, amount] : kube::ContainerPeak(pod, &RequestsAndLimits::limits)) {
    if (kube::IsHugepages(resource) && !whole.requests.contains(resource)) whole.limits.emplace(resource, amount);
  }
}

// To the pod level, where that lacks them.
void AddContainersRequests(kube::Pod& pod) {
  for (const auto& [resource, amount] : kube::ContainerPeak(pod, &RequestsAndLimits::requests)) {
    if (resource == kube::kCpu || resource == kube::kMemory) pod.pod_resources->requests.emplace(resource, amount);
  }
}

// Mirrors defaultPodRequests in pkg/apis/core/v1/defaults.go.
void DefaultPodRequests(kube::Pod& pod) {
  if (!pod.pod_resources->limits.empty()) AddContainersRequests(pod);
  DefaultRequestsToLimits(*pod.pod_resources);
}

}  // namespace

// Mirrors SetDefaults_Pod in pkg/apis/core/v1/defaults.go.
void DefaultResources(kube::Pod& pod) {
  for (kube::Container& container : pod.containers) DefaultRequestsToLimits(container.resources);
  if (!pod.HasPodLevelResources()) return;
  DefaultPodHugepageLimits(pod);
  DefaultPodRequests(pod);
}

// Mirrors DefaultPodLevelResources in pkg/api/pod/util.go.
void DefaultPodLevelFully(kube::Pod& pod) {
  if (!pod.HasPodLevelResources()) {
    pod.pod_resources.reset();
    return;
  }
  RequestsAndLimits& whole = *pod.pod_resources;
  AddContainersRequests(pod);
  const kube::ResourceList of_containers = kube::ContainerPeak(pod, &RequestsAndLimits::limits);
  for (const auto& request : whole.requests) {
    const std::string& resource = request.first;
    const auto has_limit = [&](const kube::Container& one) { return one.resources.limits.contains(resource); };
    if (std::ranges::all_of(pod.containers, has_limit))
      whole.limits.emplace(resource, std::max(request.second, kube::AmountOf(of_containers, resource)));
  }
}

// Mirrors admitPod in plugin/pkg/admission/priority/admission.go, for the SystemPriorityClasses of
// pkg/apis/scheduling/v1/helpers.go.
void DefaultPriority(std::string_view priority_class, kube::Pod& pod) {
  if (pod.priority) return;
  if (priority_class == "system-cluster-critical") pod.priority = kube::kCriticalPriority;
  if (priority_class == "system-node-critical") pod.priority = kube::kCriticalPriority + 1000;
}

// Mirrors Admit in plugin/pkg/admission/defaulttolerationseconds/admission.go, and AddOrUpdateDaemonPodTolerations in
// pkg/controller/daemon/util/daemonset_util.go.
void AddDefaultTolerations(std::string_view kind, JsonView spec, std::vector<kube::Toleration>& tolerations) {
  const auto tolerate = [&](const char* name, const char* effect) {
    tolerations.push_back({.key = fmt::format("node.kubernetes.io/{}", name),
                           .op = kube::Toleration::Operator::kExists,
                           .effect = effect});
  };
  for (const char* name : {"not-ready", "unreachable"}) tolerate(name, kube::kNoExecute);
  if (kind != "DaemonSet") return;
  for (const char* name : {"disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"})
    tolerate(name, kube::kNoSchedule);
  if (spec["hostNetwork"].Bool()) tolerate("network-unavailable", kube::kNoSchedule);
}

// Mirrors generateSelector in pkg/registry/batch/job/strategy.go, and the hashes that the other controllers give to a
// revision. What they make up is taken to be new, so that it matches no pod but this workload's.
StringMap ControllersLabels(std::string_view kind, std::string_view name, JsonView spec) {
  const std::string fresh = fmt::format("new-{}-{}", kind, name);
  StringMap labels;
  if (kind == "Deployment") labels["pod-template-hash"] = fresh;
  if (kind == "StatefulSet" || kind == "DaemonSet") labels["controller-revision-hash"] = fresh;
  // These differ from pod to pod, which the model cannot show. A term that asks whether they exist is judged rightly.
  if (kind == "StatefulSet")
    labels["statefulset.kubernetes.io/pod-name"] = labels["apps.kubernetes.io/pod-index"] = fresh;
  if (spec["completionMode"].String() == "Indexed") labels["batch.kubernetes.io/job-completion-index"] = fresh;
  if (!kind.ends_with("Job") || spec["manualSelector"].Bool()) return labels;
  for (const std::string prefix : {"", "batch.kubernetes.io/"}) {
    labels[prefix + "job-name"] = kind == "Job" ? std::string(name) : fresh;
    labels[prefix + "controller-uid"] = fresh;
  }
  return labels;
}

// A DaemonSet binds its pods by an affinity to the node's name: see ReplaceDaemonSetPodNodeNameNodeAffinity in
// pkg/controller/daemon/util/daemonset_util.go.
void Unbind(const kube::Pod& pod, kube::Constraints& constraints) {
  constraints.node_name.clear();
  auto& terms = constraints.required_node_terms;
  if (pod.of_daemon_set && terms &&
      std::ranges::all_of(*terms, [](const kube::NodeTerm& term) { return term.labels.empty(); }))
    terms.reset();
}

}  // namespace estimator
