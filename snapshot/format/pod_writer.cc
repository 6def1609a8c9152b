#include "snapshot/format/pod_writer.h"

#include <string>
#include <utility>
#include <vector>

#include "kube/objects/pod_json.h"

namespace snapshot {
namespace {

// The times themselves are not kept, and only their presence is read.
constexpr const char* kSomeTime = "1970-01-01T00:00:00Z";
constexpr const char* kRequiredTerms = "requiredDuringSchedulingIgnoredDuringExecution";
// Our own members, for what follows from fields that are not kept. Release 0.1.0 passes over them.
constexpr const char* kUnreadTerms = "unreadTerms";
constexpr const char* kNodeFeatures = "nodeFeatures";

Json ListOfOne(Json item) {
  Json list = Json::Array();
  list.Push(std::move(item));
  return list;
}

Json AmountsJson(const kube::RequestsAndLimits& amounts) {
  return Json::Object()
      .AddIfAny("requests", kube::ToJson(amounts.requests))
      .AddIfAny("limits", kube::ToJson(amounts.limits));
}

Json MetadataJson(const kube::Pod& pod, bool with_arrival) {
  Json annotations = Json::Object()
                         .AddIfAny(kube::kQosLevelAnnotation, pod.qos_level)
                         .AddIfAny(kube::kMemoryAnnotation, pod.numa_binding ? R"({"numa_binding":"true"})" : "")
                         .AddIfAny("kubernetes.io/config.mirror", pod.static_uid);
  Json json = Json::Object()
                  .Add("namespace", pod.name_space)
                  .Add("name", pod.name)
                  .AddIfAny("uid", pod.uid)
                  .AddIfAny("labels", Json::ObjectOf(pod.labels))
                  .AddIfAny("annotations", std::move(annotations));
  if (pod.arrival > 0 && with_arrival) json.Add("resourceVersion", std::to_string(pod.arrival));
  if (pod.of_daemon_set) json.Add("ownerReferences", ListOfOne(Json::Object().Add("kind", "DaemonSet")));
  if (pod.terminating) json.Add("deletionTimestamp", kSomeTime);
  return json;
}

Json HostPortJson(const kube::HostPort& port) {
  return Json::Object().Add("hostPort", port.port).Add("protocol", port.protocol).Add("hostIP", port.address);
}

Json PodTermJson(const kube::PodTerm& term) {
  Json json =
      Json::Object().Add("topologyKey", term.topology_key).AddIfAny("namespaces", Json::ArrayOf(term.namespaces));
  if (term.pods) json.Add("labelSelector", kube::ToJson(*term.pods));
  if (term.namespace_selector) json.Add("namespaceSelector", kube::ToJson(*term.namespace_selector));
  return json;
}

Json NodeTermJson(const kube::NodeTerm& term) {
  const Json labels = kube::ToJson(term.labels);
  const Json fields = kube::ToJson(term.fields);
  return Json::Object()
      .AddIfAny("matchExpressions", Json(labels["matchExpressions"]))
      .AddIfAny("matchFields", Json(fields["matchExpressions"]));
}

Json AffinityJson(const kube::Constraints& constraints, const std::vector<kube::PodTerm>& anti_affinity) {
  Json affinity = Json::Object();
  if (!anti_affinity.empty())
    affinity.Add("podAntiAffinity", Json::Object().Add(kRequiredTerms, Json::ArrayOf(anti_affinity, PodTermJson)));
  if (const auto& terms = constraints.required_node_terms) {
    Json selector = Json::Object().Add("nodeSelectorTerms", Json::ArrayOf(*terms, NodeTermJson));
    affinity.Add("nodeAffinity", Json::Object().Add(kRequiredTerms, std::move(selector)));
  }
  return affinity;
}

// Those that the kubelet checks, and the terms that bind later pods.
void AddConstraints(const kube::Pod& pod, Json& spec) {
  const kube::Constraints constraints = pod.constraints ? *pod.constraints : kube::Constraints();
  const auto sysctl_json = [](const std::string& name) { return Json::Object().Add("name", name); };
  const auto toleration_json = [](const kube::Toleration& toleration) { return kube::ToJson(toleration); };
  spec.AddIfAny("affinity", AffinityJson(constraints, pod.anti_affinity))
      .AddIfAny("nodeSelector", Json::ObjectOf(constraints.node_selector))
      .AddIfAny("tolerations", Json::ArrayOf(constraints.tolerations, toleration_json))
      .AddIfAny("securityContext", Json::Object().AddIfAny("sysctls", Json::ArrayOf(constraints.sysctls, sysctl_json)))
      .AddIfAny("os", Json::Object().AddIfAny("name", constraints.operating_system));
}

Json SpecJson(const kube::Pod& pod) {
  Json inits = Json::Array();
  Json apps = Json::Array();
  for (const kube::Container& container : pod.containers) {
    Json json = Json::Object().Add("name", container.name).AddIfAny("resources", AmountsJson(container.resources));
    if (container.role == kube::Container::Role::kSidecar) json.Add("restartPolicy", "Always");
    // Which container has a port is not kept, so the last gets them all.
    if (&container == &pod.containers.back()) json.AddIfAny("ports", Json::ArrayOf(pod.host_ports, HostPortJson));
    if (container.role == kube::Container::Role::kApp) {
      apps.Push(std::move(json));
    } else {
      inits.Push(std::move(json));
    }
  }
  Json volumes = Json::Array();
  if (pod.local_storage) volumes.Push(Json::Object().Add("emptyDir", Json::Object()));
  if (pod.volume_claims) volumes.Push(Json::Object().Add("persistentVolumeClaim", Json::Object()));
  Json spec = Json::Object()
                  .AddIfAny("initContainers", std::move(inits))
                  .Add("containers", std::move(apps))
                  .AddIfAny("overhead", kube::ToJson(pod.overhead))
                  .AddIfAny("volumes", std::move(volumes));
  AddConstraints(pod, spec);
  if (pod.pod_resources) spec.Add("resources", AmountsJson(*pod.pod_resources));
  if (pod.priority) spec.Add("priority", *pod.priority);
  if (pod.resource_claims) spec.Add("resourceClaims", ListOfOne(Json::Object()));
  return spec;
}

// To a container's status, or to the pod's.
Json WithGranted(Json status, const kube::GrantedRequests& granted) {
  if (granted.actuated) status.Add("resources", AmountsJson({.requests = *granted.actuated}));
  if (granted.allocated) status.Add("allocatedResources", kube::ToJson(*granted.allocated));
  return status;
}

Json StatusJson(const kube::Pod& pod) {
  Json resizing = Json::Array();
  for (const kube::Container& container : pod.containers) {
    if (container.granted != kube::GrantedRequests())
      resizing.Push(WithGranted(Json::Object().Add("name", container.name), container.granted));
  }
  Json status = WithGranted(Json::Object().AddIfAny("containerStatuses", std::move(resizing)), pod.granted);
  if (pod.reported_qos) status.Add("qosClass", kube::ToString(*pod.reported_qos));
  if (pod.acknowledged) status.Add("startTime", kSomeTime);
  if (pod.finished) status.Add("phase", "Succeeded");
  if (pod.pending_resize != kube::PendingResize::kNone) {
    const char* reason = pod.pending_resize == kube::PendingResize::kInfeasible ? "Infeasible" : "Deferred";
    status.Add("conditions", ListOfOne(Json::Object().Add("type", "PodResizePending").Add("reason", reason)));
  }
  const auto mapping_json = [](const std::string& resource) { return Json::Object().Add("resourceName", resource); };
  status.AddIfAny("extendedResourceClaimStatus",
                  Json::Object().AddIfAny("requestMappings", Json::ArrayOf(pod.dra_resources, mapping_json)));
  return status;
}

}  // namespace

Json ToJson(const kube::Pod& pod, bool may_be_simulated) {
  Json json = Json::Object()
                  .Add("metadata", MetadataJson(pod, may_be_simulated || !pod.acknowledged))
                  .Add("spec", SpecJson(pod))
                  .AddIfAny("status", StatusJson(pod));
  if (pod.unread_terms) json.Add(kUnreadTerms, true);
  if (pod.constraints) json.AddIfAny(kNodeFeatures, Json::ArrayOf(pod.constraints->node_features));
  return json;
}

kube::Pod ReadSavedPod(JsonView json) {
  kube::Pod pod = kube::ReadPod(json);
  if (json[kUnreadTerms].Bool()) pod.unread_terms = true;
  if (pod.constraints && json[kNodeFeatures].Exists()) {
    auto constraints = std::make_shared<kube::Constraints>(*pod.constraints);
    constraints->node_features = json[kNodeFeatures].Strings();
    pod.constraints = std::move(constraints);
  }
  return pod;
}

}  // namespace snapshot
