#include "estimator/manifests/limit_bounds.h"

#include <fmt/core.h>

namespace estimator {

// Mirrors minConstraint and maxConstraint in plugin/pkg/admission/limitranger/admission.go.
std::vector<std::string> BrokenBounds(std::span<const LimitBounds> all, const kube::Pod& pod) {
  std::vector<std::string> warnings;
  const auto check = [&](const LimitBounds& limits, const std::string& whose, const kube::RequestsAndLimits& amounts) {
    const auto warn = [&](const char* bound, const std::string& resource, const kube::Quantity& amount) {
      warnings.push_back(fmt::format("the API server would refuse it: the LimitRange {} wants {} {} {} for {}",
                                     limits.name, bound, amount.ToString(), resource, whose));
    };
    for (const auto& [resource, least] : limits.least) {
      if (kube::AmountOf(amounts.requests, resource) < least) warn("a request of at least", resource, least);
    }
    for (const auto& [resource, most] : limits.most) {
      if (!amounts.limits.contains(resource) || kube::AmountOf(amounts.limits, resource) > most)
        warn("a limit of at most", resource, most);
    }
  };
  for (const LimitBounds& limits : all) {
    if (limits.of_whole_pod) {
      check(limits, "the pod",
            {.requests = kube::ContainerPeak(pod, &kube::RequestsAndLimits::requests),
             .limits = kube::ContainerPeak(pod, &kube::RequestsAndLimits::limits)});
      continue;
    }
    for (const kube::Container& one : pod.containers) check(limits, "the container " + one.name, one.resources);
  }
  return warnings;
}

}  // namespace estimator
