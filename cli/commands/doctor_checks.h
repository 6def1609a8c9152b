// The findings of `cnr-agent doctor`.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/format/fwd.h"
#include "cli/text/page.h"

namespace cli {

enum class Result : uint8_t { kOk, kSkipped, kWarning, kFailed };

class Checks {
 public:
  // For a check that has passed or was skipped, the cause is what was found.
  void Add(std::string name, Result result, Problem finding);
  // `check` returns what it found, or fails. `fix` is for a failure that names none. Returns whether it passed.
  bool Run(const std::string& name, const std::function<std::string()>& check, const std::string& fix = "");

  bool AllPassed() const;
  std::string Text(Screen screen = {}) const;
  Json ToJson() const;

 private:
  struct Check {
    std::string name;
    Result result;
    Problem finding;
  };

  std::vector<Check> checks_;
};

}  // namespace cli
