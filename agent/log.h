// The log, on standard error. Any thread may write to it, and none ever waits for its reader.
#pragma once

#include <cstdint>
#include <string_view>

namespace agent {

enum class Severity : uint8_t { kDebug, kInfo, kWarning, kError };

// "debug", "info", "warning" or "error".
Severity ParseSeverity(std::string_view name);

// May be repeated. Under systemd, each line has its priority in place of the time.
void SetUpLog(Severity lowest, bool json);

// Always one line: control characters are escaped.
void Log(Severity severity, std::string_view message);

// How many lines were lost because standard error was not read.
int64_t DroppedLogLines();

// For the process's end. It waits a second at most.
void FlushLog();

}  // namespace agent
