#pragma once

#include <vector>

#include "base/format/json.h"
#include "estimator/packing/estimate.h"

namespace estimator {

// These parts are shared with the plans for several kinds of node.
Json PodsJson(const Workload& workload, int64_t count);
Json PodsJson(std::span<const Item> items, const std::vector<Placement>& pods);
Json ToJson(const Unplaced& unplaced);
// Of the workloads of which there is something to say.
void AddRemarks(std::span<const Item> items, Json& list);
// The members `onEveryNode` and `plan`.
void AddNodes(const NodeKind& kind, std::span<const Item> items, Json& json);

template <typename Value>
Json NullIfUnset(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json ToJson(const Estimate& estimate, WallTime now);

// The best one's headline, and then each in full. They must be ranked, and there must be one.
Json ToJson(const std::vector<Estimate>& ranked, WallTime now);

}  // namespace estimator
