#include "snapshot/format/pod_writer.h"

namespace snapshot {
namespace {

// The times themselves are not kept, and only their presence is read.
constexpr const char* kSomeTime = "1970-01-01T00:00:00Z";

Json One(Json item) {
  Json list = Json::Array();
  list.Push(std::move(item));
  return list;
}

Json AmountsJson(const kube::Requirements& amounts) {
  return Json::Object().AddIfAny("requests", ToJson(amounts.requests)).AddIfAny("limits", ToJson(amounts.limits));
}

Json MetadataJson(const kube::Pod& pod) {
  Json json = Json::Object()
                  .Add("namespace", pod.name_space)
                  .Add("name", pod.name)
                  .AddIfAny("uid", pod.uid)
                  .AddIfAny("labels", Json::ObjectOf(pod.labels))
                  .AddIfAny("annotations",
                            Json::Object()
                                .AddIfAny(kube::kQosLevelAnnotation, pod.qos_level)
                                .AddIfAny(kube::kMemoryAnnotation, pod.numa_binding ? R"({"numa_binding":"true"})" : "")
                                .AddIfAny("kubernetes.io/config.mirror", pod.static_uid));
  if (pod.arrival > 0 && !pod.acknowledged) json.Add("resourceVersion", std::to_string(pod.arrival));
  if (pod.of_daemon_set) json.Add("ownerReferences", One(Json::Object().Add("kind", "DaemonSet")));
  if (pod.terminating) json.Add("deletionTimestamp", kSomeTime);
  return json;
}

Json SpecJson(const kube::Pod& pod) {
  Json inits = Json::Array();
  Json apps = Json::Array();
  for (const kube::Container& container : pod.containers) {
    Json json = Json::Object().Add("name", container.name).AddIfAny("resources", AmountsJson(container.resources));
    if (container.role == kube::Container::Role::kSidecar) json.Add("restartPolicy", "Always");
    if (&container == &pod.containers.back()) {
      json.AddIfAny(
          "ports", Json::ArrayOf(pod.host_ports, [](const kube::HostPort& port) {
            return Json::Object().Add("hostPort", port.port).Add("protocol", port.protocol).Add("hostIP", port.address);
          }));
    }
    (container.role == kube::Container::Role::kApp ? apps : inits).Push(std::move(json));
  }
  Json volumes = Json::Array();
  if (pod.local_storage) volumes.Push(Json::Object().Add("emptyDir", Json::Object()));
  if (pod.volume_claims) volumes.Push(Json::Object().Add("persistentVolumeClaim", Json::Object()));
  Json spec = Json::Object()
                  .AddIfAny("initContainers", std::move(inits))
                  .Add("containers", std::move(apps))
                  .AddIfAny("overhead", ToJson(pod.overhead))
                  .AddIfAny("volumes", std::move(volumes));
  kube::AddConstraints(pod.constraints ? *pod.constraints : kube::Constraints(), pod.anti_affinity, spec);
  if (pod.pod_resources) spec.Add("resources", AmountsJson(*pod.pod_resources));
  if (pod.priority) spec.Add("priority", *pod.priority);
  if (pod.resource_claims) spec.Add("resourceClaims", One(Json::Object()));
  return spec;
}

Json StatusJson(const kube::Pod& pod) {
  Json resizing = Json::Array();
  for (const kube::Container& container : pod.containers) {
    if (container.granted_requests)
      resizing.Push(
          Json::Object().Add("name", container.name).Add("resources", AmountsJson({*container.granted_requests})));
  }
  Json status = Json::Object().AddIfAny("containerStatuses", std::move(resizing));
  if (pod.reported_qos) status.Add("qosClass", kube::ToString(*pod.reported_qos));
  if (pod.acknowledged) status.Add("startTime", kSomeTime);
  if (pod.finished) status.Add("phase", "Succeeded");
  if (pod.resize_infeasible)
    status.Add("conditions", One(Json::Object().Add("type", "PodResizePending").Add("reason", "Infeasible")));
  return status;
}

}  // namespace

Json ToJson(const kube::Pod& pod) {
  return Json::Object()
      .Add("metadata", MetadataJson(pod))
      .Add("spec", SpecJson(pod))
      .AddIfAny("status", StatusJson(pod));
}

}  // namespace snapshot
