// Reads a part of a CNR that somebody else wrote. The API server checks nothing under `children`, where one wrong
// type stops every typed client from listing the CNRs, so the whole schema is checked here.
#pragma once

#include <cstdint>

#include "base/format/fwd.h"
#include "cnr/report.h"

namespace cnr {

enum class Author : uint8_t {
  kPerson,  // An unknown key or a repeated item is a mistake.
  kPlugin,  // As in Katalyst: unknown keys are ignored, case does not matter, and of two items the first counts.
};

// Reads the `metadata`, `spec` and `status` of the object. A failure names the field.
Report ReadReport(JsonView object, Author author);

}  // namespace cnr
