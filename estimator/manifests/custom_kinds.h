// Other projects' kinds that embed pod templates, and how many pods each makes.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "estimator/manifests/object.h"
#include "kube/objects/selector.h"

namespace estimator {

// The pods that an object makes from one template.
struct PodSet {
  std::string part;  // Such as "worker". Empty if the object has one set only.
  JsonView pod;      // The template.
  int64_t count = 0;
  StringMap labels;              // Those that the controller adds, beside the kind's name label.
  kube::Selector of_set;         // Tells its pods from the object's others.
  int64_t for_each_replica = 0;  // How many of its pods an autoscaler's replica stands for.
  // Its pods come in so many equal groups, which these labels tell apart: one by the group's number, and the others by
  // the object's name, the `group_infix` and that number.
  int64_t groups = 1;
  std::string group_number_label;
  std::vector<std::string> group_name_labels;
  std::string group_infix = "-";
  std::string warning;  // May be empty.
};

struct CustomKind {
  std::string_view group;
  std::string_view kind;
  std::string_view name_label;  // Its pods have the object's name under this key. May be empty.
  // It gives none if the object's pods are described elsewhere.
  std::vector<PodSet> (*pod_sets)(JsonView spec);
};

std::span<const CustomKind> CustomKinds();
// Null if it is none of them.
const CustomKind* CustomKindOf(const InputObject& object);

inline constexpr const char* kRolloutsHashLabel = "rollouts-pod-template-hash";

// The `replicas` of the spec, of a new revision. None if there is no template.
std::vector<PodSet> OneSet(JsonView pod, JsonView spec, const std::string& revision_label);

// Of a Job that has just begun, given its spec.
int64_t PodsOfJob(JsonView spec);

}  // namespace estimator
