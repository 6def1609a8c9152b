// What `fit --require` and `--strict` make of an answer, for a CI job that must not let a bad manifest through.
#pragma once

#include <span>
#include <string>

#include "estimator/fit/fit.h"
#include "fleet/fit/cluster_fit.h"

namespace cli {

struct Gate {
  estimator::Requirements requirements;
  bool strict = false;
};

struct GateResult {
  int exit_status = 0;
  std::string complaint;  // Empty unless the gate has changed the status.
};

// Of several nodes, the one that does best decides.
GateResult Check(const Gate& gate, std::span<const estimator::FitAnswer> answers);
GateResult Check(const Gate& gate, const fleet::ClusterFit& fit);

}  // namespace cli
