// Taking back what the agent has published in a CNR, and nothing else. ObjectKind has the contracts.
#pragma once

#include "base/format/json.h"

namespace cnr {

bool HasOurs(JsonView live);
// Zones stay if another agent has written them since.
Json WithdrawnTarget(JsonView live);
bool HasOthers(JsonView live, JsonView withdrawn_target);

}  // namespace cnr
