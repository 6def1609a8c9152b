#pragma once

#include "base/format/json.h"
#include "kube/objects/pod.h"

namespace kube {

// A pod as the API server returns it.
Pod ReadPod(JsonView json);
// Adds what is needed to place it again.
void ReadForMoving(JsonView json, Pod& pod);

// Such as "ReplicaSet/db-5d4f". Empty if the object has no controller.
std::string ControllerOf(JsonView metadata);

// A pod or a pod template, without a status. Nothing is defaulted but host ports.
Pod ReadPodSpec(JsonView metadata, JsonView spec, const std::string& name_space);

}  // namespace kube
