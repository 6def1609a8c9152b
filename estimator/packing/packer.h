#pragma once

#include "estimator/packing/packing.h"

namespace estimator {

// Places as many of the items' pods as it can, on as few nodes as first fit finds. Every placement has passed the
// scheduler's filters and the kubelet's admission. Where targets fill their nodes and leave their followers no room,
// it packs again with the targets spread more thinly. Pure, but for telling of its progress.
Packing Pack(const PackingTask& task);

}  // namespace estimator
