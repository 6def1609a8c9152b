#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "reporters/builtin/reporter.h"
#include "reporters/contribution.h"

namespace reporters {

// How one reporter fared.
struct Outcome {
  std::string name;
  Origin origin = Origin::kBuiltIn;
  Health health;
  std::chrono::microseconds duration{};
  std::shared_ptr<const cnr::Report> report;  // What was merged. Null if nothing was.
  std::string note;

  bool IsOutside() const { return origin != Origin::kBuiltIn; }
};

// Runs reporters and merges what they say. One that fails is named in a condition, and its last good report stands.
class Composer {
 public:
  // With `safe_policy`, no topology policy is published that Katalyst's scheduler mishandles.
  explicit Composer(std::vector<Reporter> reporters, bool safe_policy = false);

  // The contributions come after the reporters. Conditions have no time yet.
  cnr::Report Compose(const snapshot::Snapshot& snapshot, std::span<const Contribution> contributions = {});

  // Of the last Compose, in order of precedence.
  const std::vector<Outcome>& outcomes() const { return outcomes_; }

 private:
  cnr::Report RunBuiltIn(const snapshot::Snapshot& snapshot);
  void SetNodeAttributes(const snapshot::Snapshot& snapshot, cnr::Report& merged);
  void AddContributions(std::span<const Contribution> contributions, cnr::Report& merged);
  Contribution Place(const Contribution& outside, const cnr::Zones& built_in,
                     std::map<std::string, Contribution>& good) const;

  std::vector<Reporter> reporters_;
  bool safe_policy_;
  std::vector<Outcome> outcomes_;
  cnr::Strings node_attributes_;                   // The last good ones.
  std::map<std::string, Contribution> last_good_;  // Outside content as it was given, by its reporter's name.
};

}  // namespace reporters
