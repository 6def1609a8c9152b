#pragma once

#include "kube/format/json.h"
#include "kube/pod.h"

namespace kube {

// A pod as the API server returns it.
Pod ReadPod(JsonView json);

}  // namespace kube
