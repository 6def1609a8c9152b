#pragma once

#include <functional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "agent/log.h"
#include "base/error.h"

namespace agent {

// Logs each problem once when it begins and once when it ends, however often it is retried in between. Equal problems
// are one, as when three watches cannot reach the same server.
class ProblemLog {
 public:
  using Writer = std::function<void(Severity, std::string_view)>;

  explicit ProblemLog(Writer write = Log) : write_(std::move(write)) {}

  // Takes all that are current.
  void Update(const std::vector<Problem>& problems);

 private:
  Writer write_;
  std::set<Problem> logged_;
};

}  // namespace agent
