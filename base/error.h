// The error convention of the whole program. A failure is an Error: it has a kind, a cause and, where we know one, a
// fix. Callers add context on the way up, and whoever decides what to do about it reports it, once. Code looks at the
// kind and never at the words.
#pragma once

#include <fmt/core.h>

#include <compare>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

// Something that is wrong, in words that a user can act on. Without a cause, nothing is wrong.
struct Problem {
  std::string cause;
  std::string fix;  // What the user should do. Empty if we cannot say.

  bool empty() const { return cause.empty(); }
  // "cause; fix"
  std::string Text() const;
  // The same, with "context: " before its cause.
  Problem Within(std::string_view context) const;
  auto operator<=>(const Problem&) const = default;
};

enum class ErrorKind : uint8_t {
  kBadInput,     // What we were given or asked is wrong. Trying again will not help.
  kUnavailable,  // Something that we need is missing, unreachable or not known yet. Trying again may help.
  kInternal,     // The fault is ours.
};

class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, Problem problem);

  ErrorKind kind() const { return kind_; }
  const Problem& problem() const { return problem_; }

 private:
  ErrorKind kind_;
  Problem problem_;
};

// These two take any exception. One that is no Error was not foreseen, so it is internal and has no fix.
ErrorKind KindOf(const std::exception& error);
Problem ProblemOf(const std::exception& error);

// Fails with bad input.
[[noreturn]] void Fail(Problem problem);
[[noreturn]] void FailUnavailable(Problem problem);

// The same for a cause that has no fix, and the internal kind, which never has one.
template <typename... Args>
[[noreturn]] void Fail(fmt::format_string<Args...> cause, Args&&... args) {
  Fail(Problem{fmt::format(cause, std::forward<Args>(args)...)});
}
template <typename... Args>
[[noreturn]] void FailUnavailable(fmt::format_string<Args...> cause, Args&&... args) {
  FailUnavailable(Problem{fmt::format(cause, std::forward<Args>(args)...)});
}
template <typename... Args>
[[noreturn]] void FailInternal(fmt::format_string<Args...> cause, Args&&... args) {
  throw Error(ErrorKind::kInternal, {fmt::format(cause, std::forward<Args>(args)...)});
}

// Runs `work`, and puts "context: " before the cause of any failure. Its kind and its fix stay.
template <typename Work>
decltype(auto) WithContext(std::string_view context, const Work& work) {
  try {
    return work();
  } catch (const std::runtime_error& error) {
    throw Error(KindOf(error), ProblemOf(error).Within(context));
  }
}
