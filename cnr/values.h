#pragma once

#include <map>
#include <string>

#include "cnr/report.h"

namespace cnr {

// Each thing in the report that a merge takes whole, as text, by its path: "zone[Socket/0].attribute[rack]".
std::map<std::string, std::string> ValuesOf(const Report& report);

}  // namespace cnr
