// Fits our report into an object that others write too.
#pragma once

#include <string>

#include "base/format/json.h"

namespace cnr {

// Lists, as JSON, the labels, annotations, properties, taints and conditions that the agent wrote.
inline constexpr const char* kOwnedAnnotation = "node.katalyst.kubewharf.io/cnr-agent-owned";

// What we want the object to say.
struct Wish {
  kube::Json object;  // Our report alone, from ToJson.
  std::string node_uid;
  bool allocations_unknown = false;  // As in Report.
  bool policy_unknown = false;       // The stored one is then the last good value.
  bool withdrawing = false;          // The object is to keep no trace of us.
};

// The fields that we write, each as it should be given the `live` object: ours put in, ours that are no longer
// reported taken out, and other writers' kept. A field that should be absent is there as null. Pure.
kube::Json Target(kube::JsonView live, const Wish& wish);

// The stored list with the Node in it, so that the garbage collector removes both together.
kube::Json OwnerReferences(kube::JsonView live, const Wish& wish);

}  // namespace cnr
