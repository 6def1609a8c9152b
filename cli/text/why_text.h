#pragma once

#include <string>

#include "cli/text/page.h"
#include "fleet/why/diagnosis.h"

namespace cli {

std::string WhyText(const fleet::Diagnosis& diagnosis, Screen screen = {});

}  // namespace cli
