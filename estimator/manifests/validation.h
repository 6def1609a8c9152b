#pragma once

#include <string>
#include <vector>

#include "base/format/fwd.h"
#include "kube/objects/pod.h"

namespace estimator {

// Fails on the containers and resources that the API server would refuse. `pod` is `spec` after defaulting.
void CheckSpec(JsonView spec, const kube::Pod& pod);

// A warning for each key that a pod spec or container does not have. A misplaced `limits` would otherwise pass for a
// pod that needs nothing. They are no errors, since Kubernetes adds fields.
std::vector<std::string> UnknownFields(JsonView spec);

// Likewise for what surrounds the pod's spec, where a line with the wrong indent lands. A Pod has no `controller_spec`.
void AddUnknownFields(JsonView object, JsonView controller_spec, std::vector<std::string>& warnings);

// Fails as bad input on an amount or a name that the API server would refuse in a container's resources.
void CheckAmount(std::string_view resource, JsonView json);

}  // namespace estimator
