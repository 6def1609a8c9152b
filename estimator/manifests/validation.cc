// The upstream functions named here are in pkg/apis/core/validation/validation.go, unless another file is given.
#include "estimator/manifests/validation.h"

#include <fmt/core.h>

#include <set>

#include "base/format/json.h"
#include "base/text.h"

namespace estimator {
namespace {

using kube::Quantity;

// Each costs a full admission, and the kubelet itself struggles long before.
constexpr size_t kMaxContainers = 256;

std::set<std::string_view> Words(std::string_view text) {
  const auto words = Split(text, ' ');
  return {words.begin(), words.end()};
}

void WarnOfUnknown(JsonView json, const std::set<std::string_view>& known, const char* of,
                   std::vector<std::string>& warnings) {
  constexpr size_t kEnough = 10;
  for (const auto& [key, value] : json.Members()) {
    if (!known.contains(key) && warnings.size() < kEnough)
      warnings.push_back(fmt::format("{} has no field \"{}\", so it is ignored", of, Excerpt(key)));
  }
}

// Mirrors validateResourceRequirements.
void CheckResources(JsonView json, const kube::RequestsAndLimits& resources) {
  json.RejectUnknownKeys({"requests", "limits", "claims"});
  for (const char* list : {"limits", "requests"}) {
    for (const auto& [resource, amount] : json[list].Members()) CheckAmount(resource, amount);
  }
  for (const auto& [resource, request] : resources.requests) {
    const auto limit = resources.limits.find(resource);
    const bool limited = limit != resources.limits.end();
    if (limited && request > limit->second) {
      json["requests"][resource].Reject(
          fmt::format("{} is above its limit of {}", request.ToString(), limit->second.ToString()));
    }
    if ((kube::IsHugepages(resource) || kube::IsExtended(resource)) && (!limited || request != limit->second)) {
      json["limits"][resource].Reject("must be set, and equal the request");
    }
    if (kube::IsHugepages(resource) && !resources.requests.contains(kube::kCpu) &&
        !resources.requests.contains(kube::kMemory)) {
      json.Reject("hugepages need a cpu or memory request beside them");
    }
  }
}

// Mirrors validatePodResources, and what validatePodResourceConsistency asks of requests.
void CheckPodLevel(JsonView json, const kube::Pod& pod) {
  CheckResources(json, *pod.pod_resources);
  const kube::ResourceList containers = kube::ContainerPeak(pod, &kube::RequestsAndLimits::requests);
  for (const auto& [resource, request] : pod.pod_resources->requests) {
    if (resource != kube::kCpu && resource != kube::kMemory && !kube::IsHugepages(resource)) {
      json.Reject(fmt::format("takes cpu, memory and hugepages only, not {}", Excerpt(resource)));
    }
    if (const Quantity sum = kube::AmountOf(containers, resource); request < sum) {
      json["requests"][resource].Reject(fmt::format("is below the {} that the containers request", sum.ToString()));
    }
  }
}

}  // namespace

// Mirrors validateContainerResourceName and ValidateResourceQuantityValue, and IsHugePageResourceValueDivisible in
// pkg/apis/core/helper/helpers.go.
void CheckAmount(std::string_view resource, JsonView json) {
  const Quantity amount = kube::ReadQuantity(json);
  if (amount < Quantity()) json.Reject("must not be negative");
  if (kube::IsHugepages(resource)) {
    const int64_t page = json.ParseWith([&](const std::string&) { return kube::PageSizeOf(resource); });
    if (page <= 0 || amount.Value() % page != 0) json.Reject("must be a whole number of pages");
  } else if (kube::IsExtended(resource)) {
    if (!amount.IsWhole()) json.Reject("must be a whole number");
  } else if (resource != kube::kCpu && resource != kube::kMemory && resource != kube::kStorage &&
             resource.find('/') == std::string_view::npos) {
    json.Reject(
        "is not a resource: use cpu, memory, ephemeral-storage, hugepages-SIZE, or a name such as nvidia.com/gpu");
  }
}

// Mirrors what ValidatePodSpec asks of containers' names, of resources and of the overhead.
void CheckSpec(JsonView spec, const kube::Pod& pod) {
  if (spec["containers"].Items().empty()) spec["containers"].Reject("needs at least one container");
  if (pod.containers.size() > kMaxContainers)
    spec["containers"].Reject(fmt::format("has more than the limit of {} containers", kMaxContainers));
  std::set<std::string_view> names;
  auto container = pod.containers.begin();
  for (const char* list : {"initContainers", "containers"}) {
    for (const JsonView json : spec[list].Items()) {
      const bool fresh = names.insert(container->name).second;
      if (!fresh) json["name"].Reject("another container has this name");
      CheckResources(json["resources"], container->resources);
      ++container;
    }
  }
  if (pod.pod_resources) CheckPodLevel(spec["resources"], pod);
  for (const auto& [resource, amount] : spec["overhead"].Members()) CheckAmount(resource, amount);
}

std::vector<std::string> UnknownFields(JsonView spec) {
  static const auto of_spec = Words(
      "activeDeadlineSeconds affinity automountServiceAccountToken containers dnsConfig dnsPolicy enableServiceLinks "
      "ephemeralContainers hostAliases hostIPC hostNetwork hostPID hostUsers hostname hostnameOverride "
      "imagePullSecrets "
      "initContainers nodeName nodeSelector os overhead preemptionPolicy priority priorityClassName readinessGates "
      "resourceClaims resources restartPolicy runtimeClassName schedulerName schedulingGates securityContext "
      "serviceAccount serviceAccountName setHostnameAsFQDN shareProcessNamespace subdomain "
      "terminationGracePeriodSeconds tolerations topologySpreadConstraints volumes "
      "evictionResponders schedulingGroup workloadRef");
  static const auto of_container = Words(
      "args command env envFrom image imagePullPolicy lifecycle livenessProbe name ports readinessProbe resizePolicy "
      "resources restartPolicy restartPolicyRules securityContext startupProbe stdin stdinOnce terminationMessagePath "
      "terminationMessagePolicy tty volumeDevices volumeMounts workingDir");
  std::vector<std::string> warnings;
  WarnOfUnknown(spec, of_spec, "a pod's spec", warnings);
  for (const char* list : {"initContainers", "containers"}) {
    for (const JsonView container : spec[list].Items()) WarnOfUnknown(container, of_container, "a container", warnings);
  }
  return warnings;
}

void AddUnknownFields(JsonView object, JsonView controller_spec, std::vector<std::string>& warnings) {
  static const auto of_object = Words("apiVersion kind metadata spec status");
  static const auto of_any_controller = Words(
      "activeDeadlineSeconds backoffLimit backoffLimitPerIndex completionMode completions managedBy manualSelector "
      "maxFailedIndexes minReadySeconds ordinals parallelism paused persistentVolumeClaimRetentionPolicy "
      "podFailurePolicy podManagementPolicy podReplacementPolicy progressDeadlineSeconds replicas "
      "revisionHistoryLimit selector serviceName strategy successPolicy suspend template ttlSecondsAfterFinished "
      "updateStrategy volumeClaimTemplates");
  WarnOfUnknown(object, of_object, "its top level", warnings);
  WarnOfUnknown(controller_spec, of_any_controller, "its spec", warnings);
  WarnOfUnknown(controller_spec["template"], of_object, "its template", warnings);
}

}  // namespace estimator
