// Katalyst's wire format.
#pragma once

#include <string>

#include "base/format/json.h"
#include "cnr/report.h"
#include "kube/objects/api_resource.h"

namespace cnr {

// Lists, as JSON, the labels, annotations, properties, taints and conditions that the agent wrote.
inline constexpr const char* kOwnedAnnotation = "node.katalyst.kubewharf.io/cnr-agent-owned";

inline constexpr kube::Resource kResource{"node.katalyst.kubewharf.io", "v1alpha1", "customnoderesources",
                                          "run `kubectl apply -f packaging/crd.yaml`"};

// The whole object for that node.
Json ToJson(const Report& report, const std::string& node_name);

TaintId ReadTaintId(JsonView taint);
Condition ReadCondition(JsonView condition);

}  // namespace cnr
