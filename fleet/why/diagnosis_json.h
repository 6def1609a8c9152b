// The JSON of `why`, whose members docs/cluster.md lists.
#pragma once

#include "base/format/json.h"
#include "fleet/why/diagnosis.h"

namespace fleet {

Json ToJson(const Diagnosis& diagnosis);

}  // namespace fleet
