#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "estimator/judge/leeway.h"
#include "extender/judge/tally.h"
#include "fleet/published_node.h"

namespace extender {

enum class Standing : uint8_t {
  kCurrent,
  kStale,    // It has an admission state, which may no longer be true or cannot be read.
  kNoState,  // It has none.
};

// One node at one moment, with the pods in flight replayed on it.
struct NodeView {
  Standing standing = Standing::kNoState;
  Problem problem;                                    // Why it is not current.
  std::shared_ptr<const estimator::NodeModel> model;  // Null without a state that can be read.
  // What the kubelet may have released by the time that it sees a further pod: holders, and init containers' memory.
  std::vector<estimator::Resident> leavers;
  // The simulated pods may have got something else than the model says. The node's next CNR will tell.
  bool replay_in_doubt = false;
  // Nodes with equal texts put any pod into the same terms, so one Demand serves them all.
  std::string terms;
  // Summaries of the model, which decide most pods without it.
  std::optional<Tally> tally;
  estimator::Leeway leeway;

  void SetModel(std::shared_ptr<const estimator::NodeModel> value);
};

NodeView ViewOf(const fleet::NodeParts& parts, cnr::AdmissionDecoder& decoder, fleet::LayoutPool& layouts);

}  // namespace extender
