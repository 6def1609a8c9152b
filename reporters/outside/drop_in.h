// One file of the folder of drop-ins.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "kube/objects/selector.h"
#include "reporters/contribution.h"
#include "snapshot/snapshot.h"

namespace reporters {

struct DropIn {
  Contribution contribution;
  std::optional<WallTime> expires;
  std::optional<std::chrono::seconds> lifetime;  // From when the file was last written.
  std::string node_name;                         // Empty: any.
  kube::Selector nodes;
};

// The contribution has no name yet. A failure names the field.
DropIn ParseDropIn(std::string_view text);

// WallTime::max() for one that never expires.
WallTime ExpiryOf(const DropIn& drop_in, WallTime written);

// Whether it is meant for the snapshot's node. Fails as unavailable if that depends on labels that are unknown.
bool IsFor(const DropIn& drop_in, const snapshot::Snapshot& snapshot);

}  // namespace reporters
