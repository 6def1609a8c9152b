#include "extender/state/verbs.h"

#include "base/format/merge_patch.h"
#include "snapshot/format/node_writer.h"
#include "snapshot/format/pod_writer.h"
#include "tests/unit/support/fleets.h"

namespace extender {
namespace {

using Kind = ClusterState::Kind;
using std::chrono::seconds;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr const char* kNoRoomForSix = "node(s) have no NUMA node with 6 free CPUs";

// Its nodes have two NUMA nodes of 8 CPUs.
class VerbsTest : public testing::Test {
 protected:
  void Publish(const TestNode& node) {
    const snapshot::Snapshot description = node.Description();
    const Json ready = Yaml("{status: {conditions: [{type: Ready, status: 'True'}]}}");
    state_.Apply(Kind::kNode, ApplyMergePatch(snapshot::ToJson(*description.node).View(), ready.View()).View(), false,
                 now_);
    const Json bound = Yaml(fmt::format("spec: {{nodeName: {}}}", description.node_name));
    for (const auto& pod : description.pods) Show(ApplyMergePatch(snapshot::ToJson(*pod).View(), bound.View()));
    state_.Apply(Kind::kCnr, CnrOf(description).View(), false, now_);
  }

  static Json PodJson(const std::string& name, int cpus, const std::string& more = "{}") {
    kube::Pod pod = TestPod(Guaranteed(cpus)).Named(name).Read();
    pod.uid = "uid-" + name;
    return ApplyMergePatch(snapshot::ToJson(pod).View(), Yaml(more).View());
  }

  void Show(const Json& pod, bool deleted = false) { state_.Apply(Kind::kPod, pod.View(), deleted, now_); }

  static Json Running(const std::string& name, int cpus) {
    return PodJson(name, cpus, "{spec: {nodeName: worker}, status: {startTime: '2030-01-01T00:00:00Z'}}");
  }

  // Empty if the pod passes.
  std::string Refusal(const Json& pod) {
    const Json answer = verbs_.Filter({.pod = ReadUnboundPod(pod.View()), .nodes = {"worker"}}, now_);
    return answer["FailedAndUnresolvableNodes"]["worker"].String() + answer["FailedNodes"]["worker"].String();
  }

  void Assume(const std::string& name, int cpus) {
    Show(PodJson(name, cpus));
    state_.Assume("uid-" + name, state_.NodeNamed("worker"), now_);
  }

  void Pass(seconds time, bool watches_are_current = true) {
    now_ += time;
    state_.Age(now_, watches_are_current);
  }

  Instant now_;
  ClusterState state_{{}, [](const TrackedNode&) {}};
  WaitingPods waiting_;
  ShapePool shapes_;
  Verbs verbs_{state_, waiting_, shapes_, [](const std::string& complaint) { ADD_FAILURE() << complaint; }};
};

TEST_F(VerbsTest, APodInFlightCountsUntilItIsForgotten) {
  Publish(TestNode(kSingleNuma));
  Assume("a", 5);
  EXPECT_EQ(Refusal(PodJson("c", 6)), "");
  Assume("b", 5);
  EXPECT_EQ(Refusal(PodJson("c", 6)), kNoRoomForSix);
  state_.Forget("uid-b");
  EXPECT_EQ(Refusal(PodJson("c", 6)), "");
}

TEST_F(VerbsTest, AfterAPodWhoseInitContainerPinsMemoryABindWaitsForTheCnr) {
  Publish(TestNode(kSingleNuma, kStaticMemory));
  Assume("plain", 1);
  EXPECT_FALSE(state_.NodeNamed("worker").View(now_).replay_in_doubt);
  Show(PodJson("with-init", 1,
               "{spec: {nodeName: worker, initContainers: [{name: init, resources: {limits: {cpu: 1, memory: 8Gi}, "
               "requests: {cpu: 1, memory: 8Gi}}}]}}"));
  EXPECT_TRUE(state_.NodeNamed("worker").View(now_).replay_in_doubt);
}

TEST_F(VerbsTest, ABindOfUnknownOutcomeEndsOnlyWhileTheWatchCouldHaveShownIt) {
  Publish(TestNode(kSingleNuma));
  Assume("a", 5);
  Assume("b", 5);
  Pass(seconds(600), /*watches_are_current=*/false);
  EXPECT_EQ(Refusal(PodJson("c", 6)), kNoRoomForSix);
  Pass(seconds(1));
  EXPECT_EQ(Refusal(PodJson("c", 6)), "");
}

TEST_F(VerbsTest, PodsOfOtherSchedulersCountAndOneDeletedByForceDoesForAMoment) {
  Publish(TestNode(kSingleNuma));
  Show(Running("a", 5));
  Show(Running("b", 5));
  EXPECT_EQ(Refusal(PodJson("c", 6)), kNoRoomForSix);
  Show(Running("b", 5), /*deleted=*/true);
  EXPECT_EQ(Refusal(PodJson("c", 6)), kNoRoomForSix);
  Pass(seconds(3));
  EXPECT_EQ(Refusal(PodJson("c", 6)), "");
}

TEST_F(VerbsTest, ANodeWhoseCnrNeverListsARunningPodGoesStale) {
  Publish(TestNode(kSingleNuma));
  Show(Running("a", 1));
  EXPECT_EQ(Refusal(PodJson("c", 1)), "");
  Pass(seconds(16));
  EXPECT_EQ(Refusal(PodJson("c", 1)), "node(s) have a stale admission state");
}

TEST_F(VerbsTest, ANominatedPodKeepsItsRoomFromPodsOfNoHigherPriority) {
  Publish(TestNode(kSingleNuma).FreeCpus({2, 8}));
  const Json nominee = PodJson("nominee", 6, "{spec: {priority: 5}, status: {nominatedNodeName: worker}}");
  Show(nominee);
  EXPECT_EQ(Refusal(PodJson("c", 4)), "node(s) keep their room for a nominated pod");
  EXPECT_EQ(Refusal(PodJson("small", 2)), "");
  EXPECT_EQ(Refusal(PodJson("urgent", 4, "{spec: {priority: 6}}")), "");
  EXPECT_EQ(Refusal(nominee), "");
}

TEST_F(VerbsTest, OnlyAsManyWaitingPodsAreWokenAsTheRoomTakes) {
  const TestNode full = TestNode(kSingleNuma).FreeCpus({2, 2});
  Publish(full);
  for (const char* name : {"first", "second"}) {
    Show(PodJson(name, 6));
    EXPECT_EQ(Refusal(PodJson(name, 6)), kNoRoomForSix);
  }
  EXPECT_THAT(waiting_.TakeAdmitted(state_.NodeNamed("worker"), state_, now_), IsEmpty());
  Show(snapshot::ToJson(*full.Description().pods.back()), /*deleted=*/true);
  Publish(TestNode(kSingleNuma).FreeCpus({2, 8}));
  EXPECT_THAT(waiting_.TakeAdmitted(state_.NodeNamed("worker"), state_, now_), ElementsAre("uid-first"));
}

TEST_F(VerbsTest, AlignedComesBeforeSplitAndTightBeforeEmpty) {
  Publish(Named("split", TestNode("best-effort").FreeCpus({2, 2})));
  Publish(Named("empty", TestNode("best-effort")));
  Publish(Named("tight", TestNode("best-effort").FreeCpus({4, 8})));
  const Json answer = verbs_.Prioritize(
      {.pod = ReadUnboundPod(PodJson("c", 4).View()), .nodes = {"split", "empty", "tight", "unknown"}}, now_);
  std::map<std::string, int64_t> scores;
  for (const JsonView one : answer.View().Items()) scores[one["Host"].String()] = one["Score"].Integer();
  EXPECT_EQ(scores["tight"], 10);
  EXPECT_GT(scores["tight"], scores["empty"]);
  EXPECT_GT(scores["empty"], scores["split"]);
  EXPECT_GT(scores["split"], scores["unknown"]);
}

}  // namespace
}  // namespace extender
