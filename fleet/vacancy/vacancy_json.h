// The JSON of `nodes`, whose members docs/cluster.md lists.
#pragma once

#include "base/format/json.h"
#include "fleet/vacancy/vacancy.h"

namespace fleet {

Json ToJson(const FleetVacancy& all);

}  // namespace fleet
