#pragma once

#include <gmock/gmock.h>

// Clears the screen and starts a line of its own.
inline constexpr const char* kHostile = "\x1b[2J\nforged";

// Matches output in which kHostile can do neither.
inline auto IsEscaped() {
  using testing::HasSubstr;
  return AllOf(HasSubstr(R"(\x1b[2J\x0aforged)"), Not(HasSubstr("\x1b")), Not(HasSubstr("\nforged")));
}
