#pragma once

#include <chrono>
#include <string>

using Duration = std::chrono::milliseconds;
using Instant = std::chrono::steady_clock::time_point;
using WallTime = std::chrono::system_clock::time_point;

// RFC 3339, in UTC and whole seconds.
std::string FormatTime(WallTime time);
WallTime ParseTime(std::string text);
