#pragma once

#include "base/format/json.h"
#include "kube/objects/pod.h"

namespace kube {

// A pod as the API server returns it.
Pod ReadPod(JsonView json);

// A pod or a pod template, without a status. Nothing is defaulted but host ports.
Pod ReadPodSpec(JsonView metadata, JsonView spec, const std::string& name_space);

}  // namespace kube
