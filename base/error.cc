#include "base/error.h"

std::string Problem::Text() const { return fix.empty() ? cause : cause + "; " + fix; }

Problem Problem::Within(std::string_view context) const { return {fmt::format("{}: {}", context, cause), fix}; }

Error::Error(ErrorKind kind, Problem problem)
    : std::runtime_error(problem.Text()), kind_(kind), problem_(std::move(problem)) {}

ErrorKind KindOf(const std::exception& error) {
  const auto* ours = dynamic_cast<const Error*>(&error);
  return ours != nullptr ? ours->kind() : ErrorKind::kInternal;
}

Problem ProblemOf(const std::exception& error) {
  const auto* ours = dynamic_cast<const Error*>(&error);
  return ours != nullptr ? ours->problem() : Problem{error.what()};
}

void Fail(Problem problem) { throw Error(ErrorKind::kBadInput, std::move(problem)); }

void FailUnavailable(Problem problem) { throw Error(ErrorKind::kUnavailable, std::move(problem)); }
