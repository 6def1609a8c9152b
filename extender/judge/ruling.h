// What the extender makes of one pod on one node: the kubelet's verdict alone, since the scheduler has run its own
// filters.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "estimator/judge/verdict.h"
#include "extender/judge/node_view.h"

namespace extender {

// Whether some kubelet's CPU, memory or device manager could serve the pod. Any other needs no judging.
bool MayTouchManagers(const kube::Pod& pod);

// What to do where a node's state cannot be relied on.
struct Leniency {
  bool pass_without_state = true;
  bool pass_stale = false;
};

struct Ruling {
  enum class Kind : uint8_t {
    kAdmitted,
    kRefused,
    kUnjudged,  // It passes, though its search was cut short or the node's state cannot be relied on.
  };

  Kind kind = Kind::kAdmitted;
  bool holds_something = false;
  bool in_doubt = false;  // The node's next CNR may change the ruling.
  int8_t score = 0;       // From 0 to 10.
  std::string reason;     // Of a refusal. Nodes that refuse for one cause share it.

  bool passes() const { return kind != Kind::kRefused; }
  bool operator==(const Ruling&) const = default;
};

// The pod is admitted only if it is whichever of the node's leavers have gone, and if it leaves room for each of the
// `nominees` that would otherwise have it. `demand` is the pod's on this node, and null if the node has no model.
Ruling RuleOn(const NodeView& node, const estimator::Demand* demand, std::span<const kube::Pod* const> nominees,
              const Leniency& leniency);

// The two ways in which RuleOn judges a pod that asks something of a current node's managers. The first is many times
// faster, and gives nothing or what the second would without nominees.
std::optional<Ruling> RuleByCounting(const NodeView& node, const estimator::Demand& demand);
Ruling RuleBySimulation(const NodeView& node, const estimator::Demand& demand,
                        std::span<const kube::Pod* const> nominees);

}  // namespace extender
