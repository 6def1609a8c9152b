// Taking back what the agent has published, and nothing else.
#pragma once

#include "cnr/upload/uploader.h"

namespace cnr {

// Whether the object shows a trace of the agent's writing.
bool HasOurs(JsonView live);

// The target that has none. Zones stay if another agent has written them since.
Json WithdrawnTarget(const ObjectKind& kind, JsonView live);

// Whether a withdrawn target holds anything: then the object is another writer's too, and must stay.
bool HasOthers(JsonView live, JsonView target);

}  // namespace cnr
