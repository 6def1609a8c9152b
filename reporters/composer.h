#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "reporters/reporter.h"

namespace reporters {

struct Outcome {
  kube::Health health;
  std::chrono::microseconds duration{};
};

// Runs reporters and merges what they say. One that fails is named in a condition, and its last good report stands.
class Composer {
 public:
  explicit Composer(std::vector<Reporter> reporters);

  // Conditions have no time yet.
  cnr::Report Compose(const kube::Snapshot& snapshot);

  // Of the last Compose, in the reporters' order.
  const std::vector<Outcome>& outcomes() const { return outcomes_; }

 private:
  std::vector<Reporter> reporters_;
  std::vector<std::optional<cnr::Report>> last_good_;
  std::vector<Outcome> outcomes_;
};

}  // namespace reporters
