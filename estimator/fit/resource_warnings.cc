#include "estimator/fit/resource_warnings.h"

#include <fmt/core.h>

#include <algorithm>

namespace estimator {
namespace {

// See Admit in plugin/pkg/admission/extendedresourcetoleration/admission.go.
bool IsKeptOffByItsTaint(const NodeModel& model, const kube::Pod& pod, const std::string& resource) {
  return model.cluster_known() && std::ranges::any_of(model.node().taints, [&](const kube::Taint& taint) {
           return taint.key == resource && taint.effect == kube::kNoSchedule &&
                  !kube::Tolerates(pod.constraints->tolerations, taint, model.features.compares_taint_values);
         });
}

// See ValidateRequest in internal/rm/rm.go of NVIDIA's k8s-device-plugin.
bool AreSharesOfAGpu(const kube::DeviceMap& devices, const std::string& resource) {
  const auto first = devices.lower_bound({.resource = resource});
  return first != devices.end() && first->first.resource == resource &&
         kube::WholeDeviceOf(first->first) != first->first.id;
}

}  // namespace

std::vector<std::string> ExtendedResourceWarnings(const NodeModel& model, const kube::Pod& pod) {
  kube::ResourceList most;  // That any one container wants.
  for (const kube::Container& container : pod.containers) {
    for (const auto& [resource, amount] : container.resources.limits) {
      if (kube::IsExtended(resource)) most[resource] = std::max(most[resource], amount);
    }
  }
  std::vector<std::string> warnings;
  for (const auto& [resource, amount] : most) {
    if (IsKeptOffByItsTaint(model, pod, resource)) {
      warnings.push_back(
          fmt::format("the pod does not tolerate the taint {}. A cluster with the admission plugin "
                      "ExtendedResourceToleration, such "
                      "as GKE or AKS, adds that toleration; to ask about one, add it to the pod",
                      resource));
    }
    if (amount.Value() > 1 && AreSharesOfAGpu(model.snapshot.kubelet->healthy_devices, resource)) {
      warnings.push_back(fmt::format(
          "the devices of {} are shares of a GPU, and with failRequestsGreaterThanOne their plugin refuses a container "
          "more than one",
          resource));
    }
  }
  return warnings;
}

}  // namespace estimator
