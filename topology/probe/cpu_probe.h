#pragma once

#include "base/files.h"
#include "topology/machine.h"

namespace topology {

// A machine with its sockets, L3 groups, cores and processor filled in.
Machine ProbeCpus(const Path& root);

}  // namespace topology
