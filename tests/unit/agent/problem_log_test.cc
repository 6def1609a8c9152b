#include "agent/problem_log.h"

#include "tests/unit/support/values.h"

namespace agent {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class ProblemLogTest : public testing::Test {
 protected:
  // The lines that the update writes.
  std::vector<std::string> Update(const std::vector<Problem>& problems) {
    lines_.clear();
    log_.Update(problems);
    return lines_;
  }

  const Problem nodes_{"RBAC forbids nodes", "bind the role"};
  const Problem pods_{"RBAC forbids pods", "bind the role"};

 private:
  std::vector<std::string> lines_;
  ProblemLog log_{[this](Severity /*severity*/, std::string_view line) { lines_.emplace_back(line); }};
};

TEST_F(ProblemLogTest, LogsAProblemOnceWhenItBeginsAndOnceWhenItEnds) {
  EXPECT_THAT(Update({nodes_, nodes_}), ElementsAre("RBAC forbids nodes; bind the role"));
  EXPECT_THAT(Update({nodes_}), IsEmpty());
  EXPECT_THAT(Update({}), ElementsAre("resolved: RBAC forbids nodes"));
  EXPECT_THAT(Update({}), IsEmpty());
}

TEST_F(ProblemLogTest, ProblemsWithOneFixAreEachLogged) {
  EXPECT_THAT(Update({nodes_, pods_}),
              ElementsAre("RBAC forbids nodes; bind the role", "RBAC forbids pods; bind the role"));
  EXPECT_THAT(Update({pods_}), ElementsAre("resolved: RBAC forbids nodes"));
}

}  // namespace
}  // namespace agent
