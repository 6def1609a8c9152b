#include "kube/pod_json.h"

#include <algorithm>

namespace kube {
namespace {

Requirements ReadRequirements(JsonView json) {
  return {.requests = ReadResourceList(json["requests"]), .limits = ReadResourceList(json["limits"])};
}

Container ReadContainer(JsonView json, Container::Role role) {
  if (role == Container::Role::kInit && json["restartPolicy"].String() == "Always") role = Container::Role::kSidecar;
  return {.name = json["name"].Required().String(), .role = role, .resources = ReadRequirements(json["resources"])};
}

void ReadSpec(JsonView spec, Pod& pod) {
  for (const JsonView json : spec["initContainers"].Items()) {
    pod.containers.push_back(ReadContainer(json, Container::Role::kInit));
  }
  for (const JsonView json : spec["containers"].Items()) {
    pod.containers.push_back(ReadContainer(json, Container::Role::kApp));
  }
  if (spec["resources"].Exists()) pod.pod_resources = ReadRequirements(spec["resources"]);
  pod.overhead = ReadResourceList(spec["overhead"]);
}

void ReadContainerStatus(JsonView status, Pod& pod) {
  const auto container = std::ranges::find(pod.containers, status["name"].String(), &Container::name);
  if (container == pod.containers.end() || container->role == Container::Role::kInit) return;
  if (!status["resources"].Exists()) return;
  ResourceList granted = ReadResourceList(status["resources"]["requests"]);
  RaiseTo(granted, ReadResourceList(status["allocatedResources"]));
  if (granted != container->resources.requests) container->granted_requests = std::move(granted);
}

void ReadStatus(JsonView status, Pod& pod) {
  const std::string phase = status["phase"].String();
  pod.finished = phase == "Succeeded" || phase == "Failed";
  pod.acknowledged = status["startTime"].Exists();
  for (const QosClass qos : {QosClass::kBestEffort, QosClass::kBurstable, QosClass::kGuaranteed}) {
    if (status["qosClass"].String() == ToString(qos)) pod.reported_qos = qos;
  }
  pod.resize_infeasible = std::ranges::any_of(status["conditions"].Items(), [](JsonView condition) {
    return condition["type"].String() == "PodResizePending" && condition["reason"].String() == "Infeasible";
  });
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const JsonView container : status[list].Items()) ReadContainerStatus(container, pod);
  }
}

}  // namespace

Pod ReadPod(JsonView json) {
  const JsonView metadata = json["metadata"];
  const JsonView annotations = metadata["annotations"];
  Pod pod;
  pod.name_space = metadata["namespace"].String("default");
  pod.name = metadata["name"].String();
  pod.uid = metadata["uid"].String();
  if (annotations["kubernetes.io/config.mirror"].Exists()) {
    pod.static_uid =
        annotations["kubernetes.io/config.hash"].String(annotations["kubernetes.io/config.mirror"].String());
  }
  ReadSpec(json["spec"], pod);
  ReadStatus(json["status"], pod);
  return pod;
}

}  // namespace kube
