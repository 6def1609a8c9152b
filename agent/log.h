// The log, on standard error. Any thread may write to it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace agent {

enum class Severity : uint8_t { kDebug, kInfo, kWarning, kError };

// "debug", "info", "warning" or "error".
Severity ParseSeverity(std::string_view name);

// May be repeated. Under systemd, each line has its priority in place of the time.
void SetUpLog(Severity lowest, bool json);

// Always one line: control characters are escaped.
void Log(Severity severity, std::string_view message);

// Logs each problem once when it begins and once when it ends, however often it is retried in between. A problem
// reads "cause; fix", and those with the same fix are one.
class ProblemLog {
 public:
  // All that are current. Empty ones are ignored.
  void Update(const std::vector<std::string>& problems);

 private:
  std::map<std::string, std::string> logged_;  // By fix.
};

}  // namespace agent
