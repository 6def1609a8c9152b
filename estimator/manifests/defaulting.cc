// What the API server and the controllers do to a pod before the scheduler sees it.
#include <fmt/core.h>

#include <algorithm>

#include "estimator/manifests/validation.h"
#include "estimator/manifests/workloads.h"
#include "kube/objects/pod_json.h"

namespace estimator {
namespace {

using kube::Requirements;

void RoundUp(kube::ResourceList& amounts) {
  for (auto& [resource, amount] : amounts) amount = amount.RoundedToMilli();
}

void RequestLimits(Requirements& resources) {
  resources.requests.insert(resources.limits.begin(), resources.limits.end());
  RoundUp(resources.requests);
  RoundUp(resources.limits);
}

void DefaultResources(kube::Pod& pod) {
  for (kube::Container& container : pod.containers) RequestLimits(container.resources);
  if (!pod.HasPodLevelResources()) return;
  Requirements& whole = *pod.pod_resources;
  for (const auto& [resource, amount] : kube::ContainerPeak(pod, &Requirements::limits)) {
    if (kube::IsHugepages(resource) && !whole.requests.contains(resource)) whole.limits.emplace(resource, amount);
  }
  for (const auto& [resource, amount] : kube::ContainerPeak(pod, &Requirements::requests)) {
    if (!whole.limits.empty() && (resource == kube::kCpu || resource == kube::kMemory))
      whole.requests.emplace(resource, amount);
  }
  RequestLimits(whole);
}

void AddTolerations(const std::string& kind, JsonView spec, std::vector<kube::Toleration>& tolerations) {
  const auto tolerate = [&](const char* name, const char* effect) {
    tolerations.push_back({.key = fmt::format("node.kubernetes.io/{}", name), .any_value = true, .effect = effect});
  };
  for (const char* name : {"not-ready", "unreachable"}) tolerate(name, kube::kNoExecute);
  if (kind != "DaemonSet") return;
  for (const char* name : {"disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"})
    tolerate(name, kube::kNoSchedule);
  if (spec["hostNetwork"].Bool()) tolerate("network-unavailable", kube::kNoSchedule);
}

// A DaemonSet binds its pods by an affinity to the node's name.
void Unbind(const kube::Pod& pod, kube::Constraints& constraints) {
  constraints.node_name.clear();
  auto& terms = constraints.required_node_terms;
  if (pod.of_daemon_set && terms &&
      std::ranges::all_of(*terms, [](const kube::NodeTerm& term) { return term.labels.empty(); }))
    terms.reset();
}

void ListUndecidable(JsonView metadata, JsonView spec, const kube::Pod& pod, std::vector<std::string>& list) {
  const auto add_if = [&](bool present, const char* text) {
    if (present) list.emplace_back(text);
  };
  add_if(!spec["topologySpreadConstraints"].Items().empty(),
         "topology spread constraints: they depend on the other nodes");
  add_if(pod.numa_binding, "numa_binding: what Katalyst's own allocator would give it");
  add_if(pod.volume_claims, "volumes: whether its claims are bound, and can be attached here");
  add_if(pod.resource_claims, "resource claims: whether they can be allocated here");
  add_if(!spec["runtimeClassName"].String().empty() && pod.overhead.empty(),
         "runtime class: the overhead, node selector and tolerations that it adds");
  add_if(metadata["annotations"]["k8s.v1.cni.cncf.io/networks"].Exists(),
         "Multus networks: the requests that a webhook may add for them");
  add_if(!spec["schedulingGates"].Items().empty(), "scheduling gates: the pod is not scheduled until they are removed");
  add_if(spec["schedulerName"].String("default-scheduler") != "default-scheduler",
         "its own scheduler: any filters beyond the default ones");
  add_if(spec["securityContext"]["supplementalGroupsPolicy"].String() == "Strict",
         "supplementalGroupsPolicy: whether the runtime supports it");
  bool confined = spec["securityContext"]["appArmorProfile"]["type"].String("Unconfined") != "Unconfined";
  for (const JsonView container : spec["containers"].Items()) {
    confined = confined || container["securityContext"]["appArmorProfile"]["type"].String("Unconfined") != "Unconfined";
  }
  add_if(confined, "AppArmor: whether the node can enforce the profile");
}

}  // namespace

Workload ReadWorkload(std::string kind, JsonView of, JsonView pod) {
  const JsonView metadata = pod["metadata"];
  const JsonView spec = pod["spec"].Required();
  Workload workload{.kind = std::move(kind), .priority_class = spec["priorityClassName"].String()};
  std::string name_space = of["namespace"].String();
  if (name_space.empty()) name_space = "default";
  auto read = std::make_shared<kube::Pod>(kube::ReadPodSpec(metadata, spec, name_space));
  read->name = of["name"].Exists() ? of["name"].Scalar() : of["generateName"].String("unnamed");
  read->of_daemon_set = read->of_daemon_set || workload.kind == "DaemonSet";
  read->anti_affinity = kube::ReadAntiAffinity(metadata, spec, name_space);
  if (!read->priority && workload.priority_class == "system-cluster-critical") read->priority = kube::kCriticalPriority;
  if (!read->priority && workload.priority_class == "system-node-critical")
    read->priority = kube::kCriticalPriority + 1000;
  metadata["annotations"][kube::kQosLevelAnnotation].OneOf(
      {"shared_cores", "dedicated_cores", "reclaimed_cores", "system_cores"});
  DefaultResources(*read);
  CheckSpec(spec, *read);
  kube::Constraints constraints = kube::ReadConstraints(metadata, spec, name_space);
  AddTolerations(workload.kind, spec, constraints.tolerations);
  if (workload.kind == "Pod" &&
      (of["uid"].Exists() || of["resourceVersion"].Exists() || pod["status"]["phase"].Exists()))
    Unbind(*read, constraints);
  read->constraints = std::make_shared<const kube::Constraints>(std::move(constraints));
  ListUndecidable(metadata, spec, *read, workload.not_evaluated);
  workload.warnings = UnknownFields(spec);
  if (metadata["annotations"]["kubernetes.io/config.mirror"].Exists())
    workload.warnings.emplace_back("it mirrors a static pod, and is counted like any other pod");
  if (of["annotations"]["helm.sh/hook"].Exists())
    workload.warnings.emplace_back("it is a Helm hook, and is counted although it runs only briefly");
  read->finished = pod["status"]["phase"].String() == "Succeeded" || pod["status"]["phase"].String() == "Failed";
  workload.pod = std::move(read);
  return workload;
}

}  // namespace estimator
