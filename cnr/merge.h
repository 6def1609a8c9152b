#pragma once

#include "cnr/report.h"

namespace cnr {

// Adds to `into` all that it lacks, through every level of zones. Where both set one value, `into` keeps its own:
// amounts are never summed. Pure.
void Merge(Report& into, const Report& from);
void Merge(Zone& into, const Zone& from);

}  // namespace cnr
