// A KubeletState as it stands in a saved snapshot.
#pragma once

#include "base/format/fwd.h"
#include "kube/kubelet/state.h"

namespace snapshot {

Json ToJson(const kube::KubeletState& state);
kube::KubeletState ReadKubeletState(JsonView json);

}  // namespace snapshot
