// The log, on standard error. Any thread may write to it.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

namespace agent {

enum class Severity : uint8_t { kDebug, kInfo, kWarning, kError };

// "debug", "info", "warning" or "error".
Severity ParseSeverity(std::string_view name);

void StartLog(Severity lowest);

// Always one line: control characters are escaped.
void Log(Severity severity, std::string_view message);

// Logs each problem once when it begins and once when it ends, however often it is retried in between.
class ProblemLog {
 public:
  void Update(std::set<std::string> problems);

 private:
  std::set<std::string> current_;
};

}  // namespace agent
