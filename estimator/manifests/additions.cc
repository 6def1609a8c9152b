// The files named here are in plugin/pkg/admission, unless another folder is given.
#include "estimator/manifests/additions.h"

#include <fmt/core.h>

#include "base/text.h"

namespace estimator {
namespace {

// Each pod meets all of its namespace's, and clusters have one or two.
constexpr size_t kMostLimits = 100;

void AddMissing(const kube::ResourceList& defaults, kube::ResourceList& amounts) {
  amounts.insert(defaults.begin(), defaults.end());
}

}  // namespace

void Additions::Note(const InputObject& object) {
  if (object.kind == "LimitRange" && object.Group().empty()) NoteLimitRange(object);
  if (object.kind != "RuntimeClass") return;
  const JsonView scheduling = object.json["scheduling"];
  classes_[object.Name()] = {.overhead = kube::ReadResourceList(object.json["overhead"]["podFixed"]),
                             .node_selector = scheduling["nodeSelector"].StringsByKey(),
                             .tolerations = scheduling["tolerations"].Map(kube::ReadToleration)};
}

// Mirrors SetDefaults_LimitRangeItem in pkg/apis/core/v1/defaults.go.
void Additions::NoteLimitRange(const InputObject& object) {
  std::vector<Limits>& of_namespace = limits_[object.Namespace()];
  for (const JsonView json : object.json["spec"]["limits"].Items()) {
    const std::string type = json["type"].Required().String();
    if (type != "Container" && type != "Pod") continue;
    if (of_namespace.size() == kMostLimits) json.Reject(fmt::format("is past a namespace's limit of {}", kMostLimits));
    Limits& limits = of_namespace.emplace_back(Limits{.name = object.Name(), .of_whole_pod = type == "Pod"});
    limits.least = kube::ReadResourceList(json["min"]);
    limits.most = kube::ReadResourceList(json["max"]);
    if (limits.of_whole_pod) continue;
    limits.defaults = {.requests = kube::ReadResourceList(json["defaultRequest"]),
                       .limits = kube::ReadResourceList(json["default"])};
    AddMissing(limits.most, limits.defaults.limits);
    AddMissing(limits.defaults.limits, limits.defaults.requests);
    AddMissing(limits.least, limits.defaults.requests);
    for (const kube::ResourceList* amounts : {&limits.defaults.requests, &limits.defaults.limits}) {
      for (const auto& [resource, amount] : *amounts) {
        if (amount < kube::Quantity()) json.Reject(fmt::format("{} must not be negative", Excerpt(resource)));
      }
    }
  }
}

// Mirrors mergeContainerResources in limitranger/admission.go. A request has been defaulted to its own limit before.
void Additions::AddDefaultAmounts(kube::Pod& pod) const {
  const auto of_namespace = limits_.find(pod.name_space);
  if (of_namespace == limits_.end()) return;
  for (kube::Container& container : pod.containers) {
    AddMissing(container.resources.limits, container.resources.requests);
    for (const Limits& limits : of_namespace->second) {
      AddMissing(limits.defaults.limits, container.resources.limits);
      AddMissing(limits.defaults.requests, container.resources.requests);
    }
  }
}

// Mirrors minConstraint and maxConstraint in limitranger/admission.go.
std::vector<std::string> Additions::WarningsOfBounds(const kube::Pod& pod) const {
  std::vector<std::string> warnings;
  const auto of_namespace = limits_.find(pod.name_space);
  if (of_namespace == limits_.end()) return warnings;
  const auto check = [&](const Limits& limits, const std::string& whose, const kube::RequestsAndLimits& amounts) {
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
  for (const Limits& limits : of_namespace->second) {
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

// Mirrors setOverhead and setScheduling in runtimeclass/admission.go.
bool Additions::AddRuntimeClass(const std::string& name, kube::Pod& pod, kube::Constraints& constraints) const {
  const auto found = classes_.find(name);
  if (found == classes_.end()) return false;
  const RuntimeClass& runtime = found->second;
  if (pod.overhead.empty()) pod.overhead = runtime.overhead;
  for (const auto& [key, value] : runtime.node_selector) {
    if (constraints.node_selector.emplace(key, value).first->second != value)
      Fail("its node selector and that of the RuntimeClass {} differ on {}", Excerpt(name), Excerpt(key));
  }
  constraints.tolerations.insert(constraints.tolerations.end(), runtime.tolerations.begin(), runtime.tolerations.end());
  return true;
}

}  // namespace estimator
