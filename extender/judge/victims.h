#pragma once

#include <optional>
#include <span>

#include "extender/judge/disruption_budgets.h"
#include "extender/judge/messages.h"
#include "extender/judge/ruling.h"

namespace extender {

// The scheduler picks its victims by totals. These are the fewest pods whose going really lets the pod in beside the
// `nominees`, by the rules of our eviction advice, and within the budgets if that can be. Nothing if there are none, so
// that the node is dropped. Never an empty list, which the scheduler would refuse.
std::optional<Victims> VictimsFor(const NodeView& node, const kube::Pod& pod, const Victims& proposed,
                                  std::span<const kube::Pod* const> nominees, const DisruptionBudgets& budgets,
                                  const Leniency& leniency);

}  // namespace extender
