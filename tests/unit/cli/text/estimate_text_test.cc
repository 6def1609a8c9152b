#include "cli/text/estimate_text.h"

#include <vector>

#include "tests/unit/support/nodes.h"

namespace cli {
namespace {

TEST(RankingText, ATemplateThatMayTakeThePodsIsUnknownAndPrecedesACheaperOneThatCannot) {
  const estimator::Input input = estimator::ReadWorkloads(HardPod().Manifest());
  std::vector<estimator::Estimate> estimates = {estimator::EstimateNodes({.spec = TestNode().spec, .price = 1}, input),
                                                estimator::EstimateNodes({.spec = HardNode().spec, .price = 2}, input)};
  Rank(estimates);
  EXPECT_EQ(estimates.front().conclusion(), estimator::Conclusion::kUnknown);
  EXPECT_EQ(estimates.back().conclusion(), estimator::Conclusion::kDoesNotFit);
  EXPECT_THAT(RankingText(estimates, {}),
              testing::AllOf(testing::HasSubstr(" 1 (unknown) "), testing::HasSubstr("\nUnknown whether")));
}

}  // namespace
}  // namespace cli
