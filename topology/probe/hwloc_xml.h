#pragma once

#include <string>

#include "topology/machine.h"

namespace topology {

// The machine of an XML file as `lstopo` writes it. Of its devices, only the GPUs are read.
Machine ReadHwlocXml(const std::string& text);

}  // namespace topology
