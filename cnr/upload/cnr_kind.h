#pragma once

#include "cnr/report_json.h"
#include "cnr/upload/object_kind.h"
#include "cnr/upload/target.h"
#include "cnr/upload/withdrawal.h"

namespace cnr {

inline constexpr ObjectKind kCnrKind{.name = "CustomNodeResource",
                                     .resource = kResource,
                                     .target = Target,
                                     .has_ours = HasOurs,
                                     .withdrawn_target = WithdrawnTarget,
                                     .has_others = HasOthers};

}  // namespace cnr
