#include "base/time.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <ctime>

#include "base/error.h"

std::string FormatTime(WallTime time) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::chrono::system_clock::to_time_t(time)));
}

WallTime ParseTime(std::string text) {
  if (const size_t point = text.find('.'); point != std::string::npos) {
    text.erase(point, text.find_first_not_of("0123456789", point + 1) - point);
  }
  // RFC 3339 allows a space for the T, and PyYAML and date(1) write one.
  if (text.size() > 10 && text[10] == ' ') text[10] = 'T';
  std::tm parts{};
  if (strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S%z", &parts) != text.c_str() + text.size())
    Fail("is not an RFC 3339 time, such as 2031-01-01T00:00:00Z");
  const long offset = parts.tm_gmtoff;
  // The clock's range ends in 2262, and credential plugins write "never" as the year 9999.
  constexpr std::time_t kFar = 9'000'000'000;
  return std::chrono::system_clock::from_time_t(std::clamp<std::time_t>(timegm(&parts) - offset, 0, kFar));
}
