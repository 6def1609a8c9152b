#include "agent/problem_log.h"

namespace agent {

void ProblemLog::Update(const std::vector<Problem>& problems) {
  std::set<Problem> current(problems.begin(), problems.end());
  for (const Problem& problem : logged_) {
    if (!current.contains(problem)) write_(Severity::kInfo, "resolved: " + problem.cause);
  }
  for (const Problem& problem : current) {
    if (!logged_.contains(problem)) write_(Severity::kWarning, problem.Text());
  }
  logged_ = std::move(current);
}

}  // namespace agent
