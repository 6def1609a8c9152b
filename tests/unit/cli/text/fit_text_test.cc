#include "cli/text/fit_text.h"

#include <chrono>

#include "estimator/fit/explanation_text.h"
#include "tests/unit/support/nodes.h"

namespace cli {
namespace {

using estimator::FitAnswer;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

TestNode Split() { return TestNode(kSingleNuma, kStaticMemory).FreeCpus({3, 5}); }

TEST(FitText, APodThatFitsIsShownWithWhatItGets) {
  EXPECT_EQ(
      FitText(AnswerOn(Split(), TestPod(Guaranteed(4)).Manifest() + "---\n{kind: Service, metadata: {name: web}}"), {}),
      R"(Fits on worker (a template)

Pod default/new: 1 of 1 placed
  Requests:      cpu 4, memory 1Gi (Guaranteed)
  Limits:        cpu 4, memory 1Gi
  Gets:          app: CPUs 11-14, memory on NUMA 1

                    cpu  memory
    wanted          4    1Gi
    free on NUMA 0  3    16Gi
    free on NUMA 1  5    16Gi

  Room for:      1 such pod
  One more:      would be refused: TopologyAffinityError: Resources cannot be allocated with Topology locality

Passed over Service web: no pods were found in it
)");
}

TEST(FitText, APodThatDoesNotFitIsShownWithWhatIsShortAndWhatWouldFit) {
  EXPECT_EQ(FitText(AnswerOn(Split(), TestPod(Guaranteed(6)).Manifest()), {}),
            R"(Does not fit on worker (a template)

Pod default/new: 0 of 1 placed
  Requests:      cpu 6, memory 1Gi (Guaranteed)
  Limits:        cpu 6, memory 1Gi
  Kubelet:       TopologyAffinityError: Resources cannot be allocated with Topology locality

                    cpu  memory
    wanted by app   6    1Gi
    free on NUMA 0  3    16Gi
    free on NUMA 1  5    16Gi

  Short of:      cpu by 3 on NUMA 0, held by default/busy-0 (5)
                 cpu by 1 on NUMA 1, held by default/busy-1 (3)
  Because:       single-numa-node needs all that the container wants on one NUMA node
  Would fit as:  app: cpu 5, memory 1Gi
)");
}

TEST(FitText, ASearchThatIsCutShortIsUnknown) {
  const FitAnswer answer = AnswerOn(HardNode(), HardPod().Manifest());
  EXPECT_THAT(FitText(answer, {}), AllOf(StartsWith("Unknown whether it fits on worker"),
                                         Not(HasSubstr("TopologyAffinityError")), Not(HasSubstr("Short of"))));
  EXPECT_THAT(FitTable({answer}, {}), HasSubstr("worker  unknown"));
}

TEST(FitText, ClaimsNoSearchForAnEvictionWhereThePodMayFit) {
  EXPECT_THAT(FitText(AnswerOn(HardNode(), HardPod().Manifest(), {.evict = true}), {}),
              HasSubstr("\nNo eviction was looked for.\n"));
}

TEST(FitText, GivesTheAgeOfRealData) {
  snapshot::Snapshot node = TestNode().Description();
  node.imagined = false;
  const FitAnswer answer = AnswerOn(node, TestPod().Manifest());
  const WallTime later = node.taken + std::chrono::seconds(150);
  EXPECT_THAT(FitText(answer, {later}), StartsWith("Fits on worker (as of 2 minutes ago)\n"));
  EXPECT_THAT(FitText(answer, {later, /*is_live=*/true}), StartsWith("Fits on worker (live)\n"));
  EXPECT_THAT(FitText(answer, {node.taken + std::chrono::hours(48)}),
              StartsWith("Fits on worker (as of 2 days ago)\n"));
}

TEST(FitText, TheHeadlineSaysWhatIsAmissWithAPodThatFits) {
  const auto text = [](const TestPod& pod) { return FitText(AnswerOn(TestNode(), pod.Manifest()), {}); };
  EXPECT_THAT(text(TestPod(Requests("cpu: 2"))), StartsWith("Fits on worker (a template)\n"));
  EXPECT_THAT(
      text(TestPod(Guaranteed(2)).Init("")),
      AllOf(
          StartsWith("Fits on worker (a template), but not pinned\n"),
          HasSubstr("Not pinned:    because init container init1 has no cpu limit, which makes the pod Burstable\n")));
  EXPECT_THAT(text(TestPod(Guaranteed(9))),
              AllOf(StartsWith("Fits on worker (a template), but split over NUMA nodes\n"),
                    HasSubstr("Split:         container app has CPUs on NUMA 0 and 1\n")));
  EXPECT_THAT(text(TestPod().Spec("resourceClaims: [{name: gpu}]")),
              StartsWith("Fits on worker (a template); not everything could be checked\n"));
}

TEST(FitText, EvictionAdviceFlagsWhatItDisturbsAndSaysIfItIsProven) {
  const TestNode node = TestNode().Run(TestPod(Requests("cpu: 16"))
                                           .Named("db")
                                           .Spec("volumes: [{name: a, emptyDir: {}}, {name: b, ephemeral: {}}]")
                                           .Spec("resourceClaims: [{name: gpu}]"));
  const std::string pod = TestPod(Requests("cpu: 1")).Manifest();
  FitAnswer answer = AnswerOn(node, pod, {.evict = true, .priority = 1});
  EXPECT_THAT(FitText(answer, {}),
              EndsWith("Evicting 1 pod would let it in, and no fewer would:\n  default/db (priority 0, has local "
                       "storage, has volume claims, has resource claims, disruption budgets unknown)\n"));
  answer.eviction->proven = false;
  answer.eviction->victims[0].budgets = std::vector<kube::Budget>{{"quorum"}};
  EXPECT_THAT(FitText(answer, {}),
              AllOf(HasSubstr("cut short, so fewer might"), EndsWith("under the budget quorum)\n")));
  EXPECT_THAT(FitText(AnswerOn(node, pod, {.evict = true}), {}), HasSubstr("No eviction would let the pod in."));
}

TEST(FitText, ControlCharactersFromManifestsAndNodesAreEscaped) {
  const std::string quoted = R"("\e[2J\nforged")";
  TestNode node(kSingleNuma);
  node.spec.name = "\x1b[2J\nforged";
  node.spec.taints = {{node.spec.name, "", kube::kPreferNoSchedule}};
  node.spec.config.cpu_options[node.spec.name] = "true";
  node.Run(TestPod(Guaranteed(12)).Named(quoted), {Ids("0-11")});
  const std::string manifests = TestPod(Guaranteed(6)).Named(quoted).Spec(quoted + ": 1").Manifest() +
                                TestPod().Spec("nodeSelector: {zone: " + quoted + "}").Manifest() +
                                fmt::format("---\n{{kind: {0}, metadata: {{name: {0}}}}}", quoted);
  const FitAnswer answer = AnswerOn(node, manifests, {.evict = true, .priority = 1});
  for (const std::string& text : {FitText(answer, {}), FitTable({answer}, {})})
    EXPECT_THAT(text, AllOf(HasSubstr(R"(\x1b[2J\x0aforged)"), Not(HasSubstr("\x1b")), Not(HasSubstr("\nforged"))));
}

TEST(FitTable, HasARowForEachNodeAndEachNoteOnce) {
  TestNode small("none", "", {.cores = 2});
  small.spec.name = "small";
  small.spec.config.confirmed = false;
  const std::string pod = TestPod(Requests("cpu: 5")).Spec("resourceClaims: [{name: gpu}]").Manifest();
  EXPECT_EQ(FitTable({AnswerOn(TestNode(), pod), AnswerOn(small, pod)}, {}),
            R"(NODE    FITS  ROOM FOR  SOURCE      WHY NOT
worker  yes   3         a template
small   no    0         a template  Insufficient cpu: wants 5, and 4 of 4 is free
Caveat: the kubelet's configuration is from its files, which its flags may overrule (small)
Not evaluated for Pod default/new: resource claims: whether they can be allocated here (all)
)");
}

TEST(ExplanationLine, HoldsTheCauseTheShortagesAndTheNearestFit) {
  EXPECT_THAT(ExplanationLine(FitOn(Split(), TestPod(Guaranteed(6)))),
              AllOf(StartsWith("Resources cannot be allocated with Topology locality; short of cpu by 3 on NUMA 0"),
                    EndsWith("; it would fit as app: cpu 5, memory 1Gi"), Not(HasSubstr("\n"))));
}

}  // namespace
}  // namespace cli
