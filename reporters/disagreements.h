#pragma once

#include <span>
#include <string>
#include <vector>

#include "reporters/composer.h"

namespace reporters {

struct Disagreement {
  std::string path;
  std::string winner;
  std::string published;
  std::string loser;
  std::string ignored;
};

// Each value that a reporter gives, and that an earlier one gives otherwise. The built-in reporters of the snapshot
// refine each other by design, and do not count among themselves.
std::vector<Disagreement> Disagreements(std::span<const Outcome> outcomes);

}  // namespace reporters
