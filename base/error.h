// The error convention of the whole program: a failure is a std::runtime_error whose message a user can act on.
// Callers add context on the way up, and whoever decides what to do about it reports it, once.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string_view>
#include <utility>

template <typename... Args>
[[noreturn]] void Fail(fmt::format_string<Args...> format, Args&&... args) {
  throw std::runtime_error(fmt::format(format, std::forward<Args>(args)...));
}

// Runs `work`, and puts "context: " before the message of any failure.
template <typename Work>
decltype(auto) WithContext(std::string_view context, const Work& work) {
  try {
    return work();
  } catch (const std::runtime_error& error) {
    Fail("{}: {}", context, error.what());
  }
}
