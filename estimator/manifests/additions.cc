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
  Limits& of_namespace = limits_[object.Namespace()];
  for (const JsonView json : object.json["spec"]["limits"].Items()) {
    const std::string type = json["type"].Required().String();
    if (type != "Container" && type != "Pod") continue;
    if (of_namespace.bounds->size() == kMostLimits)
      json.Reject(fmt::format("is past a namespace's limit of {}", kMostLimits));
    LimitBounds& limits =
        of_namespace.bounds->emplace_back(LimitBounds{.name = object.Name(), .of_whole_pod = type == "Pod"});
    limits.least = kube::ReadResourceList(json["min"]);
    limits.most = kube::ReadResourceList(json["max"]);
    if (limits.of_whole_pod) continue;
    kube::RequestsAndLimits& defaults = of_namespace.defaults.emplace_back();
    defaults.requests = kube::ReadResourceList(json["defaultRequest"]);
    defaults.limits = kube::ReadResourceList(json["default"]);
    AddMissing(limits.most, defaults.limits);
    AddMissing(defaults.limits, defaults.requests);
    AddMissing(limits.least, defaults.requests);
    for (const kube::ResourceList* amounts : {&defaults.requests, &defaults.limits}) {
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
    for (const kube::RequestsAndLimits& defaults : of_namespace->second.defaults) {
      AddMissing(defaults.limits, container.resources.limits);
      AddMissing(defaults.requests, container.resources.requests);
    }
  }
}

std::shared_ptr<const std::vector<LimitBounds>> Additions::BoundsIn(const std::string& name_space) const {
  const auto found = limits_.find(name_space);
  return found == limits_.end() ? nullptr : found->second.bounds;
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
