// The file format of a NodeTemplate.
#pragma once

#include "base/format/fwd.h"
#include "estimator/templates/node_template.h"

namespace estimator {

// ReadTemplate gives the same template back, but for `read_at` and the devices' ids.
Json ToJson(const NodeTemplate& node);

// People write these files, so an unknown key or an impossible value is bad input, and the failure names its path.
NodeTemplate ReadTemplate(JsonView json);

}  // namespace estimator
