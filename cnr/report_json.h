// Katalyst's wire format.
#pragma once

#include <string>

#include "base/format/json.h"
#include "cnr/report.h"
#include "kube/objects/api_resource.h"

namespace cnr {

inline constexpr kube::Resource kResource{"node.katalyst.kubewharf.io", "v1alpha1", "customnoderesources",
                                          "run `kubectl apply -f packaging/crd.yaml`"};

// The whole object for that node.
kube::Json ToJson(const Report& report, const std::string& node_name);

TaintId ReadTaintId(kube::JsonView taint);
Condition ReadCondition(kube::JsonView condition);

}  // namespace cnr
