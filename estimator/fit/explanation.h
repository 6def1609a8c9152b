// Why a pod does not fit, in terms that a person can act on.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "estimator/fit/numa_widths.h"
#include "estimator/judge/verdict.h"

namespace estimator {

// One resource's row in the table of free against wanted.
struct NumaRow {
  std::string resource;
  int64_t wanted = 0;
  std::vector<int64_t> free;  // By NUMA node.
};

// How much of a resource that is short one pod has.
struct HeldAmount {
  std::string pod;
  int64_t amount = 0;
};

struct Shortage {
  std::string resource;
  std::optional<topology::NumaId> numa_node;  // Nothing: on the node as a whole.
  int64_t wanted = 0;
  int64_t free = 0;
  std::vector<HeldAmount> holders;  // The largest, largest first.
  size_t more_holders = 0;
};

struct Explanation {
  std::string container;  // Whose wants the table shows; empty for the whole pod's.
  std::vector<NumaRow> table;
  std::vector<Shortage> shortages;
  std::vector<std::string> notes;  // What the figures do not show.
};

// `verdict` must be of this demand and state. `newcomers` are the pods that the same question has placed before. Of a
// pod that fits or is unknown there is only the table.
Explanation Explain(const NodeModel& model, const NodeState& state, std::span<const Resident> newcomers,
                    const Demand& demand, const Verdict& verdict);

// Just the table, which needs no walk over the node's pods.
std::vector<NumaRow> NumaTable(const Managers& managers, const NodeState& state, const Demand& demand,
                               const Verdict& verdict);

std::vector<RequestWidth> WidthsOf(const Managers& managers, const std::vector<NumaRow>& table);

}  // namespace estimator
