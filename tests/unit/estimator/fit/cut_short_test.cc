// Wherever a verdict is reported, a search that was cut short reads as unknown and never as a rejection.
#include <memory>
#include <vector>

#include "estimator/fit/audit.h"
#include "estimator/fit/fit_json.h"
#include "tests/unit/support/nodes.h"

namespace estimator {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(CutShort, IsUnknownInTheJson) {
  const Json answer = ToJson(AnswerOn(HardNode(), HardPod().Manifest(), {.evict = true}), {});
  EXPECT_FALSE(answer["fits"].Bool(true));
  EXPECT_EQ(answer["conclusion"].String(), "Unknown");
  EXPECT_EQ(answer["kubeletReason"].String("absent"), "");
  EXPECT_THAT(answer["containers"], IsJson("[]"));
  EXPECT_FALSE(answer["replicasExact"].Bool(true));
  EXPECT_THAT(answer["caveatCodes"].Strings(), ElementsAre("SearchCutShort"));
  EXPECT_THAT(answer["caveats"].Strings(), ElementsAre(HasSubstr("cut short")));
  EXPECT_THAT(answer["eviction"]["pods"], IsJson("[]"));
  EXPECT_FALSE(answer["eviction"]["proven"].Bool(true));
  const JsonView workload = answer["workloads"].Items().at(0);
  EXPECT_FALSE(workload["nearestFit"].Exists());
  EXPECT_THAT(workload["explanation"]["shortages"], IsJson("[]"));
  EXPECT_THAT(workload["explanation"]["notes"], IsJson("[]"));
}

TEST(CutShort, GivesWayToAWorkloadThatDoesNotFit) {
  const FitAnswer answer = AnswerOn(HardNode(), HardPod().Manifest() + TestPod(Requests("cpu: 17")).Manifest());
  EXPECT_EQ(answer.workloads.front().conclusion(), Conclusion::kUnknown);
  EXPECT_EQ(answer.headline, 1U);
  EXPECT_EQ(answer.conclusion(), Conclusion::kDoesNotFit);
}

TEST(CutShort, OnOneOfSeveralNodesIsUnknownUnlessAnotherFits) {
  std::vector<FitAnswer> answers = {AnswerOn(TestNode(), HardPod().Manifest())};
  EXPECT_EQ(ConclusionOnAny(answers), Conclusion::kDoesNotFit);
  answers.push_back(AnswerOn(HardNode(), HardPod().Manifest()));
  EXPECT_EQ(ConclusionOnAny(answers), Conclusion::kUnknown);
  TestNode lenient = HardNode();
  lenient.spec.config.topology_policy = "none";
  answers.push_back(AnswerOn(lenient, HardPod().Manifest()));
  EXPECT_EQ(ConclusionOnAny(answers), Conclusion::kFits);
}

TEST(CutShort, IsSaidOfTheNearestFit) {
  const Json answer = ToJson(AnswerOn(HardNode(), HardPod("17").Manifest()), {});
  EXPECT_TRUE(answer["workloads"].Items().at(0)["nearestFitCutShort"].Bool());
}

TEST(CutShort, ProvesNothingAboutEviction) {
  const TestNode node = HardNode().Run(TestPod(Requests("cpu: 10")).Named("old"));
  const FitAnswer answer = AnswerOn(node, HardPod("10").Manifest(), {.evict = true, .priority = 1});
  EXPECT_EQ(answer.conclusion(), Conclusion::kDoesNotFit);
  EXPECT_THAT(answer.eviction.value().victims, IsEmpty());
  EXPECT_FALSE(answer.eviction->proven);
}

TEST(CutShort, IsNoPredictionForTheAudit) {
  DecisionTracker tracker;
  tracker.Observe(std::make_shared<const snapshot::Snapshot>(HardNode().Bind(HardPod()).Description()));
  const std::vector<Decision> decisions =
      tracker.Observe(std::make_shared<const snapshot::Snapshot>(HardNode().Run(HardPod()).Description()));
  ASSERT_EQ(decisions.size(), 1);
  EXPECT_FALSE(Check(decisions.front()).has_value());
}

}  // namespace
}  // namespace estimator
