// A short cut through the kubelet's checks before and after allocation, for asking thousands of nodes about one pod.
#pragma once

#include <array>
#include <cstdint>

#include "estimator/judge/demand.h"

namespace estimator {

// What those checks need of a node when neither it nor the pod has anything unusual. It points to no other memory.
class Leeway {
 public:
  Leeway() = default;
  Leeway(const NodeModel& model, const NodeState& state);

  // If true, RejectionBeforeAllocation and CheckAfterAllocation both pass the pod. If false, ask them.
  bool SurelyPasses(const Demand& demand) const;

 private:
  bool is_ordinary_ = false;
  std::array<int64_t, 16> unrequested_{};  // In the order of NodeModel::resources.
};

}  // namespace estimator
