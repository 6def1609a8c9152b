#include "kube/objects/pod_json.h"

#include <algorithm>

#include "base/text.h"

namespace kube {
namespace {

constexpr const char* kMirrorAnnotation = "kubernetes.io/config.mirror";

RequestsAndLimits ReadAmounts(JsonView json) {
  return {.requests = ReadResourceList(json["requests"]), .limits = ReadResourceList(json["limits"])};
}

// Mirrors AnnotationsIndicateNUMABinding in pkg/util/qos/mem_enhancement.go of katalyst-core, where malformed JSON asks
// for nothing too.
bool AsksForBinding(JsonView annotation) {
  try {
    return annotation.Exists() && Json::Parse(annotation.String())["numa_binding"].String() == "true";
  } catch (const std::runtime_error&) {
    return false;
  }
}

// On the host's network, mirrors defaultHostNetworkPorts in pkg/apis/core/v1/defaults.go.
void ReadPorts(JsonView list, bool host_network, Pod& pod) {
  for (const JsonView json : list.Items()) {
    int64_t port = json["hostPort"].Integer();
    if (port == 0 && host_network) port = json["containerPort"].Integer();
    if (port < 0 || port > UINT16_MAX) json.Reject("a port must be from 1 to 65535");
    if (port == 0) continue;
    const std::string protocol = json["protocol"].OneOf({"TCP", "UDP", "SCTP"});
    const std::string address = json["hostIP"].String();
    pod.host_ports.push_back({port, protocol.empty() ? "TCP" : protocol, address.empty() ? "0.0.0.0" : address});
  }
}

void AddContainer(JsonView json, Container::Role role, JsonView spec, Pod& pod) {
  std::string name = json["name"].Required().String();
  pod.containers.push_back({.name = std::move(name), .role = role, .resources = ReadAmounts(json["resources"])});
  if (role != Container::Role::kInit) ReadPorts(json["ports"], spec["hostNetwork"].Bool(), pod);
}

void ReadContainers(JsonView spec, Pod& pod) {
  for (const JsonView json : spec["initContainers"].Items()) {
    const bool keeps_running = json["restartPolicy"].String() == "Always";
    AddContainer(json, keeps_running ? Container::Role::kSidecar : Container::Role::kInit, spec, pod);
  }
  for (const JsonView json : spec["containers"].Items()) AddContainer(json, Container::Role::kApp, spec, pod);
}

// Of a container's status, or of the pod's.
GrantedRequests ReadGranted(JsonView status) {
  GrantedRequests granted;
  if (status["allocatedResources"].Exists()) granted.allocated = ReadResourceList(status["allocatedResources"]);
  if (status["resources"].Exists()) granted.actuated = ReadResourceList(status["resources"]["requests"]);
  return granted;
}

bool Exceeds(const GrantedRequests& granted, const ResourceList& requests) {
  const auto exceeds = [&](const std::optional<ResourceList>& list) {
    return list &&
           std::ranges::any_of(*list, [&](const auto& one) { return one.second > AmountOf(requests, one.first); });
  };
  return exceeds(granted.allocated) || exceeds(granted.actuated);
}

void ReadResize(JsonView status, Pod& pod) {
  for (const JsonView condition : status["conditions"].Items()) {
    if (condition["type"].String() != "PodResizePending") continue;
    pod.pending_resize =
        condition["reason"].String() == "Infeasible" ? PendingResize::kInfeasible : PendingResize::kDeferred;
  }
  pod.granted = ReadGranted(status);
  // Whatever is granted counts only where it is more than the spec, or stands in for it.
  bool counts = pod.pending_resize != PendingResize::kNone ||
                (pod.granted != GrantedRequests() && Exceeds(pod.granted, EffectiveRequests(pod)));
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const JsonView json : status[list].Items()) {
      const auto container = std::ranges::find(pod.containers, json["name"].String(), &Container::name);
      if (container == pod.containers.end()) continue;
      container->granted = ReadGranted(json);
      counts = counts || Exceeds(container->granted, container->resources.requests);
    }
  }
  if (counts) return;
  pod.granted = {};
  for (Container& container : pod.containers) container.granted = {};
}

void ReadStatus(JsonView status, Pod& pod) {
  const std::string phase = status["phase"].String();
  pod.finished = phase == "Succeeded" || phase == "Failed";
  pod.started = pod.finished || phase == "Running";
  pod.acknowledged = status["startTime"].Exists();
  // Only this prefix tells a rejection from an eviction. It is written by rejectPod in pkg/kubelet/kubelet.go.
  if (status["message"].String().starts_with("Pod was rejected")) pod.rejection = status["reason"].String();
  pod.admitted = pod.rejection.empty() && !status["containerStatuses"].Items().empty();
  const std::string qos_class = status["qosClass"].String();
  for (const QosClass qos : {QosClass::kBestEffort, QosClass::kBurstable, QosClass::kGuaranteed}) {
    if (qos_class == ToString(qos)) pod.reported_qos = qos;
  }
  ReadResize(status, pod);
  for (const JsonView mapping : status["extendedResourceClaimStatus"]["requestMappings"].Items())
    pod.dra_resources.push_back(mapping["resourceName"].String());
}

}  // namespace

Pod ReadPodSpec(JsonView metadata, JsonView spec, const std::string& name_space) {
  Pod pod;
  pod.name_space = name_space;
  pod.labels = metadata["labels"].StringsByKey();
  pod.qos_level = metadata["annotations"][kQosLevelAnnotation].String();
  pod.numa_binding = AsksForBinding(metadata["annotations"][kMemoryAnnotation]);
  pod.of_daemon_set = std::ranges::any_of(metadata["ownerReferences"].Items(),
                                          [](JsonView owner) { return owner["kind"].String() == "DaemonSet"; });
  ReadContainers(spec, pod);
  if (spec["resources"].Exists()) pod.pod_resources = ReadAmounts(spec["resources"]);
  pod.overhead = ReadResourceList(spec["overhead"]);
  if (spec["priority"].Exists()) pod.priority = spec["priority"].Integer();
  for (const JsonView volume : spec["volumes"].Items()) {
    pod.local_storage = pod.local_storage || volume["emptyDir"].Exists() || volume["hostPath"].Exists();
    pod.volume_claims = pod.volume_claims || volume["persistentVolumeClaim"].Exists() || volume["ephemeral"].Exists();
  }
  pod.resource_claims = !spec["resourceClaims"].Items().empty();
  return pod;
}

std::string ControllerOf(JsonView metadata) {
  for (const JsonView owner : metadata["ownerReferences"].Items()) {
    if (owner["controller"].Bool()) return owner["kind"].String() + "/" + owner["name"].String();
  }
  return "";
}

Pod ReadPod(JsonView json) {
  const JsonView metadata = json["metadata"];
  const JsonView annotations = metadata["annotations"];
  Pod pod = ReadPodSpec(metadata, json["spec"], metadata["namespace"].String("default"));
  pod.name = metadata["name"].String();
  pod.uid = metadata["uid"].String();
  pod.terminating = metadata["deletionTimestamp"].Exists();
  pod.arrival = ParseInteger<uint64_t>(metadata["resourceVersion"].String()).value_or(0);
  if (annotations[kMirrorAnnotation].Exists())
    pod.static_uid = annotations["kubernetes.io/config.hash"].String(annotations[kMirrorAnnotation].String());
  ReadStatus(json["status"], pod);
  if (!pod.admitted) pod.controller = ControllerOf(metadata);
  StoredTerms terms = ReadStoredTerms(json["spec"], pod.name_space, /*with_constraints=*/!pod.acknowledged);
  pod.anti_affinity = std::move(terms.anti_affinity);
  pod.unread_terms = !terms.complete;
  if (!pod.acknowledged) pod.constraints = std::make_shared<const Constraints>(std::move(terms.constraints));
  return pod;
}

void ReadForMoving(JsonView json, Pod& pod) {
  pod.is_bare = ControllerOf(json["metadata"]).empty();
  StoredTerms terms = ReadStoredTerms(json["spec"], pod.name_space, /*with_constraints=*/true);
  terms.constraints.spread = ReadSpread(json["spec"]["topologySpreadConstraints"], json["metadata"]);
  pod.constraints_for_moving = std::make_shared<const Constraints>(std::move(terms.constraints));
}

}  // namespace kube
