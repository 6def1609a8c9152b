#include "estimator/manifests/workload.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/format/json.h"
#include "estimator/manifests/additions.h"
#include "estimator/manifests/defaulting.h"
#include "estimator/manifests/validation.h"
#include "kube/objects/pod_json.h"

namespace estimator {
namespace {

// Only a pod that has been in a cluster has any of these.
bool IsExported(JsonView metadata, JsonView pod) {
  return metadata["uid"].Exists() || metadata["resourceVersion"].Exists() || pod["status"]["phase"].Exists();
}

// What may keep the pod off a node, and that the model cannot judge.
void ListUndecidable(JsonView metadata, JsonView spec, const kube::Pod& pod, std::vector<NotEvaluated>& list) {
  const auto add_if = [&](bool present, Unchecked what) {
    if (present) list.push_back({.what = what});
  };
  add_if(!spec["topologySpreadConstraints"].Items().empty(), Unchecked::kSpreadConstraints);
  add_if(pod.numa_binding, Unchecked::kNumaBinding);
  add_if(pod.volume_claims, Unchecked::kVolumes);
  add_if(pod.resource_claims, Unchecked::kResourceClaims);
  add_if(!spec["runtimeClassName"].String().empty() && pod.overhead.empty(), Unchecked::kRuntimeClass);
  add_if(metadata["annotations"]["k8s.v1.cni.cncf.io/networks"].Exists(), Unchecked::kMultusNetworks);
  add_if(!spec["schedulingGates"].Items().empty(), Unchecked::kSchedulingGates);
  const std::string scheduler = spec["schedulerName"].String("default-scheduler");
  add_if(scheduler != "default-scheduler" && scheduler != "cnr-scheduler", Unchecked::kOwnScheduler);
  add_if(spec["schedulingGroup"].Exists() || spec["workloadRef"].Exists(), Unchecked::kSchedulingGroup);
  add_if(spec["securityContext"]["supplementalGroupsPolicy"].String() == "Strict",
         Unchecked::kSupplementalGroupsPolicy);
  bool confined = spec["securityContext"]["appArmorProfile"]["type"].String("Unconfined") != "Unconfined";
  for (const JsonView container : spec["containers"].Items()) {
    confined = confined || container["securityContext"]["appArmorProfile"]["type"].String("Unconfined") != "Unconfined";
  }
  add_if(confined, Unchecked::kAppArmor);
}

}  // namespace

Workload ReadWorkload(std::string kind, JsonView owner, JsonView pod, const StringMap& more_labels,
                      std::string_view default_namespace, const Additions* additions) {
  const JsonView metadata = pod["metadata"];
  const JsonView spec = pod["spec"].Required();
  Workload workload{.kind = std::move(kind), .priority_class = spec["priorityClassName"].String()};
  std::string name_space = owner["namespace"].String();
  if (name_space.empty()) name_space = default_namespace;

  auto read = std::make_shared<kube::Pod>(kube::ReadPodSpec(metadata, spec, name_space));
  read->name = owner["name"].Exists() ? owner["name"].Scalar() : owner["generateName"].String("unnamed");
  read->of_daemon_set = read->of_daemon_set || workload.kind == "DaemonSet";
  read->labels.insert(more_labels.begin(), more_labels.end());
  // For the terms that take values from the pod's own labels.
  const bool has_terms = spec["affinity"].Exists() || spec["topologySpreadConstraints"].Exists();
  const Json labelled = has_terms ? Json::Object().Add("labels", Json::ObjectOf(read->labels)) : Json();
  read->anti_affinity = kube::ReadAntiAffinity(labelled.View(), spec, name_space);
  metadata["annotations"][kube::kQosLevelAnnotation].OneOf(
      {"shared_cores", "dedicated_cores", "reclaimed_cores", "system_cores"});
  DefaultPriority(workload.priority_class, *read);
  workload.exported = IsExported(owner, pod);
  if (workload.kind == "Pod" && workload.exported) additions = nullptr;  // It has had them.
  if (additions != nullptr) additions->AddDefaultAmounts(*read);
  DefaultResources(*read);
  CheckSpec(spec, *read);

  kube::Constraints constraints = kube::ReadConstraints(labelled.View(), spec, name_space);
  AddDefaultTolerations(workload.kind, spec, constraints.tolerations);
  if (workload.kind == "Pod" && workload.exported) Unbind(*read, constraints);
  const std::string runtime_class = spec["runtimeClassName"].String();
  const bool has_its_class = additions != nullptr && additions->AddRuntimeClass(runtime_class, *read, constraints);
  read->constraints = std::make_shared<const kube::Constraints>(std::move(constraints));

  ListUndecidable(metadata, spec, *read, workload.not_evaluated);
  if (has_its_class) std::erase(workload.not_evaluated, NotEvaluated{.what = Unchecked::kRuntimeClass});
  workload.warnings = UnknownFields(spec);
  if (additions != nullptr) workload.bounds = additions->BoundsIn(read->name_space);
  if (workload.bounds) std::ranges::move(BrokenBounds(*workload.bounds, *read), std::back_inserter(workload.warnings));
  if (metadata["annotations"]["kubernetes.io/config.mirror"].Exists())
    workload.warnings.emplace_back("it mirrors a static pod, and is counted like any other pod");
  if (owner["annotations"]["helm.sh/hook"].Exists())
    workload.warnings.emplace_back("it is a Helm hook, and is counted although it runs only briefly");
  const std::string phase = pod["status"]["phase"].String();
  read->finished = phase == "Succeeded" || phase == "Failed";
  workload.pod = std::move(read);
  return workload;
}

}  // namespace estimator
