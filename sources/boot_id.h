#pragma once

#include <string>

namespace sources {

// The id that the kernel drew when this machine booted. Empty where it cannot be read.
std::string ReadBootId();

}  // namespace sources
