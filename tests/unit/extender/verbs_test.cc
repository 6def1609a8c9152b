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
using testing::UnorderedElementsAre;

constexpr const char* kNoRoomForSix = "node(s) have no NUMA node with 6 free CPUs";
constexpr const char* kStale = "node(s) have a stale admission state";
constexpr const char* kUrgent = "{spec: {priority: 9}}";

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

  // What the scheduler's victims on "worker" become, by name.
  std::vector<std::string> Evicted(const Json& pod, const std::vector<std::string>& proposed, bool current = true) {
    PreemptRequest request{.pod = ReadUnboundPod(pod.View())};
    for (const std::string& name : proposed) request.victims["worker"].uids.push_back("uid-" + name);
    const Json answer = verbs_.Preempt(std::move(request), current, now_);
    const JsonView chosen = answer["NodeNameToMetaVictims"]["worker"];
    budget_violations_ = chosen["NumPDBViolations"].Integer();
    return chosen["Pods"].Map([](JsonView victim) { return victim["UID"].String().substr(4); });
  }

  // Each gets the next CPUs of its NUMA node, and is labelled `app: NAME`.
  struct Pinned {
    std::string name;
    size_t numa_node = 0;
    size_t cpus = 0;
    std::string spec;
  };
  static TestNode NodeWith(const std::vector<Pinned>& pods) {
    TestNode node(kSingleNuma);
    topology::CpuSet taken;
    for (const Pinned& pod : pods) {
      topology::CpuSet cpus;
      for (const topology::CpuId cpu : node.spec.machine.numa_nodes.at(pod.numa_node).cpus - taken) {
        if (cpus.size() < pod.cpus) cpus.Insert(cpu);
      }
      taken |= cpus;
      node.Run(TestPod(Guaranteed(pod.cpus)).Named(pod.name).Metadata("labels: {app: " + pod.name + "}").Spec(pod.spec),
               {.cpus = cpus});
    }
    return node;
  }

  void SetBudget(const std::string& apps, int allowed, bool deleted = false) {
    const Json budget =
        Yaml(fmt::format("{{metadata: {{namespace: default, name: budget}}, status: {{disruptionsAllowed: {}}}, "
                         "spec: {{selector: {{matchExpressions: [{{key: app, operator: In, values: [{}]}}]}}}}}}",
                         allowed, apps));
    state_.Apply(Kind::kBudget, budget.View(), deleted, now_);
  }

  std::vector<std::string> Deferred() { return waiting_.TakeDeferred(10, state_); }

  void Assume(const std::string& name, int cpus) {
    Show(PodJson(name, cpus));
    state_.Assume("uid-" + name, state_.NodeNamed("worker"), now_);
  }

  void Pass(seconds time, bool watches_are_current = true) {
    now_ += time;
    state_.Age(now_, watches_are_current);
  }

  Instant now_;
  int64_t budget_violations_ = 0;  // In the last answer to preempt.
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
  EXPECT_EQ(Refusal(PodJson("c", 1)), kStale);
}

TEST_F(VerbsTest, ANodeWhoseCnrKeepsAnEndedPodGoesStale) {
  Publish(NodeWith({{"a", 0, 8}, {"b", 1, 8}}));
  Show(PodJson("a", 8, "{spec: {nodeName: worker}, status: {phase: Succeeded}}"));
  Pass(seconds(14));
  EXPECT_EQ(Refusal(PodJson("c", 6)), kNoRoomForSix);
  Pass(seconds(2));
  EXPECT_EQ(Refusal(PodJson("c", 6)), kStale);
  Publish(NodeWith({{"b", 1, 8}}));
  EXPECT_EQ(Refusal(PodJson("c", 6)), "");
}

TEST_F(VerbsTest, OfTwoEqualNomineesOneGetsTheRoomAndTheOtherMayLookElsewhere) {
  Publish(TestNode(kSingleNuma).FreeCpus({4, 7}));
  const std::string nominated = "{status: {nominatedNodeName: worker}}";
  for (const char* name : {"a", "b"}) Show(PodJson(name, 6, nominated));
  EXPECT_EQ(Refusal(PodJson("a", 6, nominated)), "");
  const Json answer =
      verbs_.Filter({.pod = ReadUnboundPod(PodJson("b", 6, nominated).View()), .nodes = {"worker"}}, now_);
  EXPECT_EQ(answer["FailedAndUnresolvableNodes"]["worker"].String(), "node(s) keep their room for a nominated pod");
}

TEST_F(VerbsTest, OneVictimsRoomIsNotPromisedTwice) {
  Publish(NodeWith({{"victim", 0, 8}, {"keep", 1, 4, "priority: 10"}}));
  EXPECT_THAT(Evicted(PodJson("b", 5, kUrgent), {"victim"}), ElementsAre("victim"));
  Show(PodJson("a", 5, "{spec: {priority: 9}, status: {nominatedNodeName: worker}}"));
  EXPECT_THAT(Evicted(PodJson("b", 5, kUrgent), {"victim"}), IsEmpty());
}

TEST_F(VerbsTest, ABudgetIsBrokenOnlyIfThereIsNoOtherWay) {
  Publish(NodeWith({{"db", 0, 8}, {"a", 1, 3}, {"b", 1, 3}, {"c", 1, 2}}));
  const Json urgent = PodJson("urgent", 6, kUrgent);
  SetBudget("db", 0);
  EXPECT_THAT(Evicted(urgent, {"a", "b"}), ElementsAre("a", "b"));
  EXPECT_EQ(budget_violations_, 0);
  SetBudget("db, a, b", 0);
  EXPECT_THAT(Evicted(urgent, {"a", "b"}), ElementsAre("db"));
  EXPECT_EQ(budget_violations_, 1);
  SetBudget("db", 1);
  EXPECT_THAT(Evicted(urgent, {"a", "b"}), ElementsAre("db"));
  EXPECT_EQ(budget_violations_, 0);
  SetBudget("db", 0, /*deleted=*/true);
  EXPECT_THAT(Evicted(urgent, {"a", "b"}), ElementsAre("db"));
}

TEST_F(VerbsTest, AVictimThatMayHoldThePodsVolumeStaysOne) {
  const std::string claim = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]";
  const Json urgent = PodJson("urgent", 5, "{spec: {priority: 9, " + claim + "}}");
  Publish(NodeWith({{"holder", 0, 1, claim}}));
  EXPECT_THAT(Evicted(urgent, {"holder"}), ElementsAre("holder"));
  EXPECT_THAT(Evicted(PodJson("without-claim", 5, kUrgent), {"holder"}), IsEmpty());
  Publish(NodeWith({{"holder", 0, 1, claim}, {"x", 0, 7}, {"keep", 1, 8, "priority: 10"}}));
  EXPECT_THAT(Evicted(urgent, {"holder", "x"}), UnorderedElementsAre("holder", "x"));
}

TEST_F(VerbsTest, AVictimWithAVolumeThatTheTotalsExplainAndThatDoesNotHelpIsSpared) {
  const std::string claim = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]";
  Publish(NodeWith({{"a", 0, 3, claim}, {"keep", 0, 5, "priority: 10"}, {"b", 1, 6}}));
  EXPECT_THAT(Evicted(PodJson("urgent", 5, "{spec: {priority: 9, " + claim + "}}"), {"a"}), ElementsAre("b"));
}

TEST_F(VerbsTest, NobodyIsEvictedWhileAWatchIsDown) {
  Publish(NodeWith({{"a", 0, 8}, {"b", 1, 8, "priority: 10"}}));
  EXPECT_THAT(Evicted(PodJson("urgent", 5, kUrgent), {"a"}), ElementsAre("a"));
  EXPECT_THAT(Evicted(PodJson("urgent", 5, kUrgent), {"a"}, /*current=*/false), IsEmpty());
}

TEST_F(VerbsTest, AfterAStartOnlyOurOwnWaitingPodsAreTriedAgain) {
  const std::string refused = "status: {conditions: [{type: PodScheduled, reason: Unschedulable}]}";
  Show(PodJson("ours", 6, "{spec: {schedulerName: cnr-scheduler}, " + refused + "}"));
  Show(PodJson("new", 6, "{spec: {schedulerName: cnr-scheduler}}"));
  Show(PodJson("theirs", 6, "{" + refused + "}"));
  verbs_.DeferTurnedAway();
  EXPECT_THAT(Deferred(), ElementsAre("uid-ours"));
  EXPECT_THAT(Deferred(), IsEmpty());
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
