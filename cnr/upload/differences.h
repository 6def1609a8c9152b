#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/format/json.h"

namespace cnr {

struct Difference {
  std::string path;  // "status.topologyZone[Socket/0].children[Numa/1].resources.allocatable.cpu"
  std::optional<std::string> live;
  std::optional<std::string> ours;

  bool operator==(const Difference&) const = default;
};

// How `live` differs from a target, for people: list items are paired by what identifies them, and quantities are
// compared by value. What only one side has is one difference, however much it holds.
std::vector<Difference> Differences(JsonView live, JsonView target);

}  // namespace cnr
