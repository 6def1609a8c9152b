#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "reporters/builtin/reporter.h"
#include "reporters/contribution.h"

namespace reporters {

struct Outcome {
  std::string name;
  Health health;
  std::chrono::microseconds duration{};
  std::shared_ptr<const cnr::Report> report;  // What was merged. Null if nothing was.
  bool outside = false;
  std::string note;
};

// Runs reporters and merges what they say. One that fails is named in a condition, and its last good report stands.
class Composer {
 public:
  explicit Composer(std::vector<Reporter> reporters);

  // The contributions come after the reporters. Conditions have no time yet.
  cnr::Report Compose(const snapshot::Snapshot& snapshot, std::span<const Contribution> contributions = {});

  // Of the last Compose, in order of precedence.
  const std::vector<Outcome>& outcomes() const { return outcomes_; }

 private:
  std::vector<Contribution> Placed(std::span<const Contribution> contributions, const cnr::Zones& built_in);
  void Add(std::span<const Contribution> contributions, cnr::Report& merged);

  std::vector<Reporter> reporters_;
  std::vector<Outcome> outcomes_;
  std::map<std::string, Contribution> last_good_;  // By the source's name.
};

}  // namespace reporters
