// The attribute admission_state: what the managers have to give, and who holds it. docs/fields.md has the format.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "snapshot/snapshot.h"

namespace cnr {

// `consumers` are those of all the object's zones. A holder that is one of them is named by the start of its UID.
// The snapshot must have the kubelet's state and configuration.
std::string StateText(const snapshot::Snapshot& snapshot, const std::vector<std::string>& consumers);

struct ParsedState {
  kube::KubeletState kubelet;
  std::vector<topology::PciDevice> on_bus;
  std::optional<std::vector<std::string>> dra_drivers;
  bool config_confirmed = true;
};

// Fails as bad input on damage, and as unavailable on what only a later release can read.
ParsedState ParseState(std::string_view text, const std::vector<std::string>& consumers);

}  // namespace cnr
