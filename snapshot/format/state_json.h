// A KubeletState as it stands in a saved snapshot.
#pragma once

#include "base/format/fwd.h"
#include "kube/kubelet/state.h"

namespace kube {

Json ToJson(const KubeletState& state);
KubeletState ReadKubeletState(JsonView json);

}  // namespace kube
