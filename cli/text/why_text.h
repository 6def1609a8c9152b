#pragma once

#include <string>

#include "fleet/why/diagnosis.h"

namespace cli {

std::string WhyText(const fleet::Diagnosis& diagnosis);

}  // namespace cli
