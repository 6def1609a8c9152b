#include "agent/api/status.h"

#include "cli/text/status_text.h"
#include "tests/unit/support/hostile_text.h"
#include "tests/unit/support/values.h"
#include "tests/unit/support/views.h"

namespace agent {
namespace {

using cli::StatusText;
using snapshot::Source;
using testing::AllOf;
using testing::HasSubstr;

TEST(Status, ATrialShowsHowTheLiveObjectDiffers) {
  const Json status = StatusJson(BesideAnotherAgent("NumericPodLevel"));
  EXPECT_EQ(status["mode"].String(), "no-publish");
  EXPECT_THAT(status["cnr"]["differences"].Items(),
              testing::Contains(IsJson("{path: status.topologyPolicy, live: NumericPodLevel, ours: None}")));
  EXPECT_THAT(StatusText(status.View()), AllOf(HasSubstr("live: NumericPodLevel"), HasSubstr("ours: None")));
}

TEST(Status, WhileASourceFailsOnlyOutsideReportersAddProblemsOfTheirOwn) {
  View view = ViewOf({Source::kKubelet, {.error = {"no kubelet"}}});
  view.reporters = {{.name = "built:in", .health = {.error = {"follows from that"}}},
                    {.name = "site", .origin = reporters::Origin::kFile, .health = {.error = {"bad file"}}}};
  const std::vector<Problem> problems = ProblemsOf(view);
  ASSERT_EQ(problems.size(), 2);
  EXPECT_THAT(problems.back().Text(), HasSubstr("bad file"));
}

TEST(Status, EscapesOtherPeoplesText) {
  View view = BesideAnotherAgent(kHostile);
  view.snapshot = ViewOf({Source::kKubelet, {.error = {kHostile}}}).snapshot;
  view.reporters = {{.name = kHostile, .health = {.error = {kHostile}}}};
  view.upload.value().error = {kHostile};
  view.upload.value().competing_writer = kHostile;
  EXPECT_THAT(StatusText(StatusJson(view).View()), IsEscaped());
}

}  // namespace
}  // namespace agent
