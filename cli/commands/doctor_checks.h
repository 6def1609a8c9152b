// The findings of `cnr-agent doctor`.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "agent/settings.h"

namespace cli {

enum class Result : uint8_t { kOk, kSkipped, kWarning, kFailed };

class Checks {
 public:
  // A message reads "cause; fix".
  void Add(std::string name, Result result, const std::string& message);
  // `check` returns what it found, or fails. `fix` is for a failure that names none. Returns whether it passed.
  bool Run(const std::string& name, const std::function<std::string()>& check, const std::string& fix = "");

  bool AllPassed() const;
  std::string Text() const;
  Json ToJson() const;

 private:
  struct Check {
    std::string name;
    Result result;
    std::string detail;
    std::string fix;
  };

  std::vector<Check> checks_;
};

// The credentials, each right, the Node and the CRDs. It changes nothing.
void CheckCluster(const kube::Cluster& cluster, const agent::Settings& settings, const std::string& node_name,
                  Checks& checks);

}  // namespace cli
