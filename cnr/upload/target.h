// Fits our report into a CNR that others write too.
#pragma once

#include "base/format/json.h"
#include "cnr/upload/object_kind.h"

namespace cnr {

// As ObjectKind::target says. Which entries are ours is kept in the annotation kOwnedAnnotation.
Json Target(JsonView live, const DesiredObject& desired);

// The target with no entry of ours and without that annotation. `status` gives the policy, resources and zones, which
// the annotation does not cover.
Json TargetWithoutOurs(JsonView live, Json status);

}  // namespace cnr
