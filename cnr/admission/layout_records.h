// The attribute admission_layout: the machine's sockets, NUMA nodes, caches and cores. docs/fields.md has the format.
#pragma once

#include <string>
#include <string_view>

#include "topology/machine.h"

namespace cnr {

std::string LayoutText(const topology::Machine& machine);

// The machine has no devices. Fails on a version that this release does not read, and on a machine that cannot exist.
topology::Machine ParseLayout(std::string_view text);

}  // namespace cnr
