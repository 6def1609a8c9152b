#include "estimator/manifests/workloads.h"

#include "tests/unit/support/nodes.h"

namespace estimator {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr const char* kPodSpec = "containers: [{name: a}]";
constexpr const char* kTemplate = "template: {spec: {containers: [{name: a}]}}";

std::string Object(const std::string& kind, const std::string& metadata, const std::string& spec) {
  return fmt::format("{{kind: {}, metadata: {{{}}}, spec: {{{}}}}}", kind, metadata, spec);
}

std::string Controller(const std::string& kind, const std::string& metadata, const std::string& more = "") {
  const std::string spec = fmt::format("{}, {}", kTemplate, more);
  return Object(kind, metadata, kind == "CronJob" ? "jobTemplate: {spec: {" + spec + "}}" : spec);
}

std::string OwnedBy(const std::string& kind, const std::string& name) {
  return fmt::format("ownerReferences: [{{kind: {}, name: {}}}]", kind, name);
}

std::string Stream(const std::vector<std::string>& documents) {
  return fmt::to_string(fmt::join(documents, "\n---\n"));
}

std::vector<std::string> Titles(const std::string& text) {
  std::vector<std::string> titles;
  for (const Workload& workload : ReadWorkloads(text).workloads) titles.push_back(workload.Title());
  return titles;
}

std::string Refused(const std::string& text, const InputLimits& limits = {}) {
  return FailureOf([&] { ReadWorkloads(text, limits); });
}

TEST(ReadWorkloads, AMisspeltKindIsRefusedAndNotPassedOver) {
  const std::string pod = Object("Pod", "name: a", kPodSpec);
  EXPECT_THAT(Refused(Stream({pod, Controller("deployment", "name: b")})), HasSubstr("kind: must be spelt Deployment"));
  EXPECT_THAT(Refused(Stream({pod, "{apiVersion: apps/v1, kind: Deploymnet}"})), HasSubstr("apps/v1 has no such kind"));
  EXPECT_THAT(
      Titles(Stream({pod, "{apiVersion: apps/v1, kind: ControllerRevision}", "{apiVersion: a.io/v1, kind: JOB}"})),
      ElementsAre("Pod default/a"));
}

TEST(ReadWorkloads, ALineWithTheWrongIndentGetsAWarning) {
  const auto warnings = [](const std::string& text) { return ReadWorkloads(text).workloads.at(0).warnings; };
  EXPECT_THAT(warnings("{kind: Pod, spec: {containers: [{name: a}]}, nodeSelector: {a: b}}"),
              ElementsAre(HasSubstr("top level has no field \"nodeSelector\"")));
  EXPECT_THAT(warnings(Controller("Deployment", "name: a", "Replicas: 3")),
              ElementsAre(HasSubstr("its spec has no field \"Replicas\"")));
  EXPECT_THAT(warnings("{kind: Job, spec: {template: {spec: {containers: [{name: a}]}, parallelism: 3}}}"),
              ElementsAre(HasSubstr("its template has no field \"parallelism\"")));
  EXPECT_THAT(warnings(Controller("CronJob", "name: a", "backoffLimit: 1")), IsEmpty());
}

TEST(ReadWorkloads, EachKindWantsAsManyPodsAsRunAtOnce) {
  struct Row {
    std::string kind;
    std::string fields;
    int64_t wanted;
  };
  const std::vector<Row> rows = {
      {"Deployment", "", 1},
      {"Deployment", "replicas: 0", 0},
      {"StatefulSet", "replicas: 3", 3},
      {"ReplicaSet", "replicas: 4", 4},
      {"ReplicationController", "replicas: 2", 2},
      {"DaemonSet", "", 1},
      {"Job", "completions: 9", 1},
      {"Job", "parallelism: 5", 5},
      {"Job", "parallelism: 5, completions: 2", 2},
      {"CronJob", "parallelism: 3", 3},
  };
  for (const Row& row : rows) {
    const Workload workload =
        ReadWorkloads(Controller(row.kind, "name: w, namespace: team", row.fields)).workloads.at(0);
    EXPECT_EQ(workload.Title(), row.kind + " team/w");
    EXPECT_EQ(workload.wanted, row.wanted) << row.kind << " " << row.fields;
  }
}

TEST(ReadWorkloads, TakesJsonStreamsAndListsInOrder) {
  const std::string job = Controller("Job", "name: b");
  const std::string pod = Object("Pod", "name: a", kPodSpec);
  const auto both = ElementsAre("Pod default/a", "Job default/b");
  EXPECT_THAT(Titles("---\n# Source: empty.yaml\n---\n" + Stream({pod, job}) + "\n---\n"), both);
  const std::string list = fmt::format("{{kind: List, items: [{}, {{kind: List, items: [{}]}}]}}", pod, job);
  EXPECT_THAT(Titles(list), both);
  EXPECT_THAT(Titles(Yaml(list).Dump()), both);
  EXPECT_THAT(
      Titles(fmt::format("{{kind: PodList, items: [{{metadata: {{generateName: c-}}, spec: {{{}}}}}]}}", kPodSpec)),
      ElementsAre("Pod default/c-"));
}

TEST(ReadWorkloads, PassesOverOtherKindsAndNamesakesFromOtherGroups) {
  const Input input = ReadWorkloads(
      Stream({Object("Service", "name: web", ""), "{apiVersion: example.com/v1, kind: Job, metadata: {name: mpi}}",
              Object("AllowList", "name: ips", ""), Controller("Deployment", "name: web")}));
  EXPECT_EQ(input.workloads.size(), 1U);
  const auto reason = HasSubstr("no pods were found");
  EXPECT_THAT(input.passed_over,
              ElementsAre(FieldsAre("Service", "web", reason, false), FieldsAre("Job", "mpi", reason, false),
                          FieldsAre("AllowList", "ips", reason, false)));
}

TEST(ReadWorkloads, CountsWhatAnOwnerStandsForOnce) {
  const std::string deployment = Controller("Deployment", "name: web");
  const std::string set = Controller("ReplicaSet", "name: web-5d4, " + OwnedBy("Deployment", "web"));
  const std::string of_set = "name: p, labels: {pod-template-hash: 5d4}, " + OwnedBy("ReplicaSet", "web-5d4");
  const std::string pod = Object("Pod", of_set, kPodSpec);
  const Input all = ReadWorkloads(Stream({pod, set, deployment}));
  EXPECT_EQ(all.workloads.size(), 1U);
  EXPECT_THAT(all.passed_over,
              ElementsAre(FieldsAre("Pod", "p", "counted with ReplicaSet default/web-5d4", false),
                          FieldsAre("ReplicaSet", "web-5d4", "counted with Deployment default/web", false)));
  EXPECT_THAT(Titles(Stream({pod, deployment})), ElementsAre("Deployment default/web"));
  EXPECT_THAT(Titles(Stream({pod, set})), ElementsAre("ReplicaSet default/web-5d4"));
  EXPECT_THAT(Titles(pod), ElementsAre("Pod default/p"));
  EXPECT_EQ(Titles(Stream({Object("Pod", of_set + ", namespace: other", kPodSpec), deployment})).size(), 2U);
}

TEST(ReadWorkloads, ACronJobStandsOnlyForTheJobsThatItNamed) {
  const auto beside_cron = [](const std::string& job) {
    return Titles(Stream({Controller("CronJob", "name: backup"), Object("Pod", OwnedBy("Job", job), kPodSpec)})).size();
  };
  EXPECT_EQ(beside_cron("backup-29000000"), 1U);
  EXPECT_EQ(beside_cron("backup-once"), 2U);
}

TEST(ReadWorkloads, AnObjectThatWasExportedTwiceCountsOnce) {
  const std::string exported = Object("Pod", "name: a, uid: u1", kPodSpec);
  EXPECT_THAT(ReadWorkloads(Stream({exported, exported})).passed_over,
              ElementsAre(FieldsAre("Pod", "a", "it is in the input twice", false)));
}

TEST(Defaulting, AMissingRequestIsItsLimitAndDecidesTheQosClass) {
  const kube::Pod pod = TestPod(Limits("cpu: 2, memory: 1Gi, example.com/gpu: 1")).Read();
  EXPECT_EQ(kube::EffectiveRequests(pod), Amounts("cpu: 2, memory: 1Gi, example.com/gpu: 1"));
  EXPECT_EQ(kube::QosOf(pod), kube::QosClass::kGuaranteed);
  const kube::Pod zero = TestPod(Guaranteed(2) + ", " + Requests("cpu: 0")).Read();
  EXPECT_EQ(kube::EffectiveRequests(zero), Amounts("cpu: 0, memory: 1Gi"));
  EXPECT_EQ(kube::QosOf(zero), kube::QosClass::kBurstable);
}

TEST(Defaulting, EachContainerIsRoundedUpBeforeTheSum) {
  EXPECT_EQ(kube::EffectiveRequests(TestPod(Requests("cpu: 100u")).App(Requests("cpu: 100u")).Read()),
            Amounts("cpu: 2m"));
}

TEST(Defaulting, APodLevelRequestIsTheContainersSumOrElseTheLimit) {
  const kube::Pod pod =
      TestPod(Requests("cpu: 1")).App(Requests("cpu: 2")).Spec("resources: {limits: {cpu: 8, memory: 4Gi}}").Read();
  EXPECT_EQ(kube::EffectiveRequests(pod), Amounts("cpu: 3, memory: 4Gi"));
  const kube::Pod paged =
      TestPod(Limits("memory: 1Gi, hugepages-2Mi: 4Mi")).Spec("resources: {requests: {memory: 2Gi}}").Read();
  EXPECT_EQ(paged.pod_resources->limits, Amounts("hugepages-2Mi: 4Mi"));
}

TEST(Defaulting, AddsTheTolerationsAndPrioritiesThatEveryClusterDoes) {
  const auto tolerates = [](const char* kind, const char* name, const char* effect) {
    return kube::Tolerates(ReadWorkloads(Controller(kind, "")).workloads.at(0).pod->constraints->tolerations,
                           {fmt::format("node.kubernetes.io/{}", name), "", effect});
  };
  EXPECT_TRUE(tolerates("Job", "not-ready", kube::kNoExecute));
  EXPECT_FALSE(tolerates("Job", "not-ready", kube::kNoSchedule));
  EXPECT_FALSE(tolerates("Job", "disk-pressure", kube::kNoSchedule));
  EXPECT_TRUE(tolerates("DaemonSet", "disk-pressure", kube::kNoSchedule));
  EXPECT_FALSE(tolerates("DaemonSet", "network-unavailable", kube::kNoSchedule));
  EXPECT_EQ(TestPod().Spec("priorityClassName: system-cluster-critical").Read().priority, 2'000'000'000);
  EXPECT_EQ(TestPod().Spec("priorityClassName: system-node-critical").Read().priority, 2'000'001'000);
  EXPECT_EQ(TestPod().Spec("priorityClassName: high").Read().priority, std::nullopt);
}

TEST(ReadWorkloads, AnExportedPodLosesItsBindingAndStatus) {
  const Input input = ReadWorkloads(R"(
kind: Pod
metadata: {name: old, ownerReferences: [{kind: DaemonSet, name: logs}]}
spec:
  nodeName: elsewhere
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [elsewhere]}]}]
  containers: [{name: a, resources: {requests: {cpu: 1}}}]
status:
  phase: Failed
  qosClass: Guaranteed
  containerStatuses: [{name: a, resources: {requests: {cpu: 64}}}]
)");
  const kube::Pod& pod = *input.workloads.at(0).pod;
  EXPECT_EQ(kube::QosOf(pod), kube::QosClass::kBurstable);
  EXPECT_EQ(kube::EffectiveRequests(pod), Amounts("cpu: 1"));
  EXPECT_TRUE(Fit(TestNode().Model(), input).fits());
  EXPECT_EQ(TestPod().Metadata("uid: u1").Spec("nodeName: elsewhere").Read().constraints->node_name, "");
  EXPECT_EQ(TestPod().Spec("nodeName: elsewhere").Read().constraints->node_name, "elsewhere");
}

TEST(ReadWorkloads, WarnsOfMisplacedFieldsAndListsClaimTemplates) {
  EXPECT_THAT(
      ReadWorkloads(TestPod("", Limits("cpu: 1")).Spec("nodeselector: {}").Manifest()).workloads.at(0).warnings,
      ElementsAre(HasSubstr("spec has no field \"nodeselector\""), HasSubstr("container has no field \"limits\"")));
  const Workload set = ReadWorkloads(Controller("StatefulSet", "", "volumeClaimTemplates: [{}]")).workloads.at(0);
  EXPECT_THAT(set.warnings, IsEmpty());
  EXPECT_THAT(TextsOf(set.not_evaluated), ElementsAre(StartsWith("volume claim templates")));
}

TEST(BadWorkloads, ResourcesAreRefusedByDocumentFieldAndCause) {
  const std::vector<Refusal> rows = {
      {Requests("memory: 1GB"), R"(.requests.memory: "1GB" is not a quantity)"},
      {Requests("cpu: -1"), ".requests.cpu: must not be negative"},
      {Limits("cpu: -1"), ".limits.cpu: must not be negative"},
      {Requests("cpu: 2") + ", " + Limits("cpu: 1"), ".requests.cpu: 2 is above its limit of 1"},
      {Requests("gpu: 1"), ".requests.gpu: is not a resource"},
      {Requests("example.com/gpu: 1"), "must be set, and equal the request"},
      {Limits("example.com/gpu: 500m"), "must be a whole number"},
      {Limits("memory: 1Gi, hugepages-2Mi: 3Mi"), "must be a whole number of pages"},
      {Limits("memory: 1Gi, hugepages-big: 2Mi"), R"("big" is not a quantity)"},
      {Limits("hugepages-2Mi: 2Mi"), ": hugepages need a cpu or memory request"},
      {"request: {cpu: 1}", ".request: unknown key"},
      {"requests: [cpu]", ".requests: expected a mapping"},
  };
  for (const Refusal& row : rows) {
    EXPECT_THAT(Refused(TestPod().Manifest() + TestPod().App(row.input).Named("web").Deployment(1)),
                AllOf(StartsWith("document 2 (Deployment web): spec.template.spec.containers[1].resources"),
                      HasSubstr(row.message)));
  }
}

TEST(BadWorkloads, OtherFieldsAreRefusedLikewise) {
  const auto with = [](const std::string& spec) { return TestPod(Requests("cpu: 2")).Spec(spec).Manifest(); };
  const std::vector<Refusal> rows = {
      {Object("Pod", "name: a", ""), "(Pod a): spec.containers: needs at least one container"},
      {Object("Pod", "", "containers: [{image: a}]"), "spec.containers[0].name: is missing"},
      {Object("Pod", "", "containers: [{name: a}, {name: a}]"), "spec.containers[1].name: another container has"},
      {Object("Deployment", "name: a", ""), "(Deployment a): spec.template: is missing"},
      {Controller("Deployment", "", "replicas: -1"), "spec.replicas: must be from 0 to"},
      {Controller("Job", "", "parallelism: many"), "spec.parallelism: expected a whole number"},
      {"{kind: List, items: [{kind: Pod, spec: {containers: 3}}]}", "items[0].spec.containers: expected a list"},
      {with("resources: {requests: {cpu: 1}}"), "spec.resources.requests.cpu: is below the 2 that the containers"},
      {with("resources: {limits: {example.com/gpu: 1}}"), "spec.resources: takes cpu, memory and hugepages only"},
      {with("overhead: {cpu: -1}"), "spec.overhead.cpu: must not be negative"},
      {with("nodeSelector: {spot: true}"), "spec.nodeSelector.spot: expected text (put it in quotes)"},
      {with("affinity: {nodeAfinity: {}}"), "spec.affinity.nodeAfinity: unknown key"},
      {with("tolerations: [{key: a, operator: Maybe}]"), "spec.tolerations[0].operator: must be one of"},
      {TestPod("", "ports: [{hostPort: 70000}]").Manifest(), "ports[0]: a port must be from 1 to 65535"},
      {TestPod().Metadata("annotations: {katalyst.kubewharf.io/qos_level: gold}").Manifest(), "must be one of shared_"},
      {"metadata: {name: a}", "kind: is missing"},
      {"just words", "expected a Kubernetes object"},
  };
  for (const Refusal& row : rows)
    EXPECT_THAT(Refused(row.input), AllOf(StartsWith("document 1"), HasSubstr(row.message))) << row.input;
}

TEST(BadWorkloads, InputWithoutAWorkloadIsRefused) {
  EXPECT_THAT(Refused(""), StartsWith("the input has no Pod, Deployment"));
  EXPECT_THAT(Refused("{kind: List, items: []}"), StartsWith("the input has no Pod, Deployment"));
  EXPECT_THAT(Refused(Object("Service", "name: web", "")), HasSubstr("it begins with a Service"));
  EXPECT_THAT(Refused("kind: Pod\nspec: [\n"), HasSubstr("not valid YAML"));
}

TEST(BadWorkloads, InputPastALimitIsRefused) {
  const InputLimits limits{.bytes = size_t{1} << 20U, .pods = 10};
  EXPECT_THAT(Refused(TestPod().Manifest() + std::string(limits.bytes, ' '), limits), HasSubstr("limit of 1 MiB"));
  EXPECT_THAT(Refused(std::string(101, '[') + std::string(101, ']')), HasSubstr("nested deeper than the limit of 100"));

  std::string aliases = "a0: &a0 [some, words]\n";
  for (int level = 1; level < 30; ++level) aliases += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", level, level - 1);
  EXPECT_THAT(Refused(aliases, limits), HasSubstr("aliases expand past the limit"));

  EXPECT_EQ(ReadWorkloads(TestPod().Deployment(10), limits).workloads.at(0).wanted, 10);
  EXPECT_THAT(Refused(TestPod().Deployment(10) + TestPod().Manifest(), limits), HasSubstr("limit of 10 pods"));

  TestPod crowded;
  for (int count = 1; count < 256; ++count) crowded.App("");
  EXPECT_EQ(crowded.Read().containers.size(), 256U);
  EXPECT_THAT(Refused(crowded.Init("").Manifest()), HasSubstr("limit of 256 containers"));
}

}  // namespace
}  // namespace estimator
