#pragma once

#include <string>

#include "topology/machine.h"

namespace topology {

struct HwlocMachine {
  Machine machine;
  std::string architecture;  // As `uname -m` has it. Empty if the file does not say.
};

// The machine of an XML file as `lstopo` writes it. Of its devices, only the GPUs are read.
HwlocMachine ReadHwlocXml(const std::string& text);

}  // namespace topology
