#include "estimator/fit/fit_json.h"
#include "tests/unit/support/apps.h"

namespace estimator {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// In `spec`, POD stands for a pod template.
std::string Custom(const std::string& version, const std::string& kind, std::string spec) {
  for (size_t at = spec.find("POD"); at != std::string::npos; at = spec.find("POD"))
    spec.replace(at, 3, "{spec: {containers: [{name: a, image: a}]}}");
  return fmt::format("---\n{{apiVersion: {}, kind: {}, metadata: {{name: x}}, spec: {{{}}}}}\n", version, kind, spec);
}

// "x-leader=2 x-worker=6"
std::string Counts(const std::string& text) {
  std::vector<std::string> counts;
  for (const Workload& one : ReadWorkloads(text).workloads)
    counts.push_back(fmt::format("{}={}", one.pod->name, one.wanted));
  return fmt::to_string(fmt::join(counts, " "));
}

constexpr const char* kRayCluster = R"(headGroupSpec: {template: POD}, workerGroupSpecs: [
    {groupName: tpu, replicas: 2, numOfHosts: 4, template: POD}, {groupName: few, replicas: 1, minReplicas: 3, template: POD},
    {groupName: capped, replicas: 9, maxReplicas: 5, template: POD}, {groupName: idle, replicas: 2, suspend: true, template: POD}])";

TEST(OtherKinds, HaveTheirTrueCounts) {
  const std::string ray = "x-head=1 x-tpu=8 x-few=3 x-capped=5 x-idle=0";
  const std::vector<std::pair<std::string, std::string>> rows = {
      {Custom("jobset.x-k8s.io/v1alpha2", "JobSet",
              R"(replicatedJobs: [{name: driver, template: {spec: {template: POD}}},
           {name: workers, replicas: 3, template: {spec: {parallelism: 4, completions: 2, template: POD}}}])"),
       "x-driver=1 x-workers=6"},
      {Custom("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet",
              "replicas: 2, leaderWorkerTemplate: {size: 4, workerTemplate: POD}"),
       "x-leader=2 x-worker=6"},
      {Custom("kubeflow.org/v1", "PyTorchJob",
              "pytorchReplicaSpecs: {Master: {template: POD}, Worker: {replicas: 3, template: POD}}"),
       "x-master=1 x-worker=3"},
      {Custom("kubeflow.org/v1", "TFJob",
              "tfReplicaSpecs: {PS: {replicas: 2, template: POD}, Worker: {template: POD}}"),
       "x-ps=2 x-worker=1"},
      {Custom("kubeflow.org/v2beta1", "MPIJob",
              "mpiReplicaSpecs: {Launcher: {template: POD}, Worker: {template: POD}}"),
       "x-launcher=1 x-worker=0"},
      {Custom("ray.io/v1", "RayCluster", kRayCluster), ray},
      {Custom("ray.io/v1", "RayService", fmt::format("rayClusterConfig: {{{}}}", kRayCluster)), ray},
      {Custom("ray.io/v1", "RayJob", fmt::format("rayClusterSpec: {{{}}}", kRayCluster)), ray + " x-submitter=1"},
      {Custom("batch.volcano.sh/v1alpha1", "Job", "minAvailable: 1, tasks: [{name: ps, replicas: 2, template: POD}]"),
       "x-ps=2"},
      {Custom("argoproj.io/v1alpha1", "Rollout", "replicas: 5, template: POD"), "x=5"},
      {App("web", 0, "1") +
           Custom("argoproj.io/v1alpha1", "Rollout", "replicas: 5, workloadRef: {kind: Deployment, name: web}"),
       "web=0 x=5"},
      {Custom("apps.openshift.io/v1", "DeploymentConfig", "replicas: 4, selector: {a: b}, template: POD"), "x=4"},
      {Custom("v1", "DeploymentConfig", "template: POD"), "x=1"}};
  for (const auto& [manifest, counts] : rows) EXPECT_EQ(Counts(manifest), counts) << manifest;
}

TEST(OtherKinds, AnAutoscalerRaisesWhatItScales) {
  const auto scaled = [](const std::string& kind) {
    return Custom("autoscaling/v2", "HorizontalPodAutoscaler",
                  "minReplicas: 3, scaleTargetRef: {name: x, kind: " + kind + "}");
  };
  EXPECT_EQ(Counts(scaled("LeaderWorkerSet") + Custom("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet",
                                                      "leaderWorkerTemplate: {size: 4, workerTemplate: POD}")),
            "x-leader=3 x-worker=9");
  EXPECT_EQ(
      Counts(scaled("PyTorchJob") + Custom("kubeflow.org/v1", "PyTorchJob",
                                           "pytorchReplicaSpecs: {Master: {template: POD}, Worker: {template: POD}}")),
      "x-master=1 x-worker=3");
}

TEST(OtherKinds, ARolloutStandsForTheDeploymentThatItScalesDown) {
  EXPECT_EQ(Counts(App("web", 5, "1") + Custom("argoproj.io/v1alpha1", "Rollout",
                                               "replicas: 4, workloadRef: {name: web, scaleDown: onsuccess}")),
            "x=4");
}

TEST(OtherKinds, GroupsThatARuleTellsApartHaveTheirOwnLabels) {
  const std::string apart =
      Apart(Must("{topologyKey: kubernetes.io/hostname, labelSelector: {}, matchLabelKeys: [job-name]}"));
  const std::string set = Custom("jobset.x-k8s.io/v1alpha2", "JobSet",
                                 "replicatedJobs: [{name: w, replicas: 2, template: {spec: {parallelism: 3, template: "
                                 "{spec: {containers: [{name: a}], " +
                                     apart + "}}}}}]");
  EXPECT_EQ(Counts(set), "x-w-0=3 x-w-1=3");
  EXPECT_EQ(ReadWorkloads(set).workloads.at(1).pod->labels.at("batch.kubernetes.io/job-name"), "x-w-1");
}

TEST(OtherKinds, CountTheirExportedPodsOnce) {
  const std::string set =
      Custom("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", "leaderWorkerTemplate: {workerTemplate: POD}");
  const TestPod pod = TestPod().Metadata(
      "labels: {leaderworkerset.sigs.k8s.io/name: x}, ownerReferences: [{kind: StatefulSet, name: x-0}]");
  EXPECT_EQ(Counts(set + pod.Manifest()), "x-leader=1 x-worker=0");
}

TEST(OtherKinds, AreHeldToTheLimitOfPods) {
  EXPECT_THAT(FailureOf([] {
                Counts(Custom("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet",
                              "replicas: 1000, leaderWorkerTemplate: {size: 2147483647, workerTemplate: POD}"));
              }),
              HasSubstr("more than the limit of 1000000 pods"));
}

TEST(OtherKinds, ASlipInTheApiVersionIsAnError) {
  for (const char* version : {"app/v1", "extensions/v1beta1"}) {
    EXPECT_THAT(FailureOf([&] { Counts(App("web", 1, "1") + Custom(version, "Deployment", "template: POD")); }),
                HasSubstr("document 2 (Deployment x): apiVersion: must be apps/v1 for a Deployment"));
  }
}

TEST(UncountedKinds, AreSaidWithTheCommandThatExportsTheirPods) {
  const std::vector<std::pair<std::string, const char*>> rows = {
      {Custom("postgresql.cnpg.io/v1", "Cluster", "instances: 3"),
       "`kubectl get pods -n default -l cnpg.io/cluster=x -o yaml`"},
      {Custom("kubevirt.io/v1", "VirtualMachine", "running: true"), "-l vm.kubevirt.io/name=x"},
      {Custom("apps.kruise.io/v1beta1", "StatefulSet", "template: POD"), "`kubectl get pods -n default -o yaml`"},
      {"---\n{apiVersion: acid.zalan.do/v1, kind: postgresql, metadata: {name: 'a;reboot'}}\n",
       "-l cluster-name=NAME "}};
  for (const auto& [manifest, command] : rows) {
    const Json answer = ToJson(AnswerOn(TestNode(), App("web", 1, "1") + manifest), {});
    EXPECT_THAT(answer["caveatCodes"].Strings(), ElementsAre("NotCounted"));
    EXPECT_THAT(answer["caveats"].Strings(), ElementsAre(AllOf(HasSubstr("is not counted"), HasSubstr(command))));
    EXPECT_THAT(FailureOf([&text = manifest] { Counts(text); }),
                AllOf(HasSubstr("cannot be counted"), HasSubstr(command)));
  }
}

TEST(UncountedKinds, AreNotThoseWithoutPodsOrWithTheirPodsBeside) {
  const std::string certificate = Custom("cert-manager.io/v1", "Certificate", "secretName: x");
  const std::string database = Custom("postgresql.cnpg.io/v1", "Cluster", "instances: 1");
  const std::string its_pod = TestPod().Metadata("labels: {cnpg.io/cluster: x}").Manifest();
  EXPECT_THAT(ToJson(AnswerOn(TestNode(), certificate + database + its_pod), {})["caveatCodes"].Strings(), IsEmpty());
}

TEST(Additions, ALimitRangeGivesDefaultsInItsNamespace) {
  const std::string range =
      Custom("v1", "LimitRange", "limits: [{type: Container, default: {cpu: 2}, max: {memory: 1Gi}}]");
  const auto amounts = [&](const TestPod& pod) {
    return ReadWorkloads(range + pod.Manifest()).workloads.at(0).pod->containers.at(0).resources;
  };
  EXPECT_EQ(amounts(TestPod()).requests, Amounts("cpu: 2, memory: 1Gi"));
  EXPECT_EQ(amounts(TestPod(Requests("cpu: 1"))).limits, Amounts("cpu: 2, memory: 1Gi"));
  EXPECT_EQ(amounts(TestPod(Limits("cpu: 3"))).requests, Amounts("cpu: 3, memory: 1Gi"));
  EXPECT_THAT(amounts(TestPod().Metadata("namespace: other")).requests, IsEmpty());
  EXPECT_THAT(amounts(TestPod().Metadata("uid: exported")).requests, IsEmpty());
  EXPECT_THAT(ReadWorkloads(range + TestPod(Limits("memory: 2Gi")).Manifest()).workloads.at(0).warnings,
              ElementsAre(HasSubstr("the LimitRange x wants a limit of at most 1Gi memory for the container app")));
}

TEST(Additions, ARuntimeClassGivesItsOverheadSelectorAndTolerations) {
  const std::string kata = R"(
---
{kind: RuntimeClass, metadata: {name: kata}, overhead: {podFixed: {cpu: 250m}},
 scheduling: {nodeSelector: {runtime: kata}, tolerations: [{key: kata, operator: Exists}]}}
)";
  const Workload workload = ReadWorkloads(kata + TestPod().Spec("runtimeClassName: kata").Manifest()).workloads.at(0);
  EXPECT_EQ(workload.pod->overhead, Amounts("cpu: 250m"));
  EXPECT_EQ(workload.pod->constraints->node_selector, (StringMap{{"runtime", "kata"}}));
  EXPECT_TRUE(kube::Tolerates(workload.pod->constraints->tolerations, {.key = "kata", .effect = kube::kNoSchedule}));
  EXPECT_THAT(workload.not_evaluated, IsEmpty());
}

TEST(WhatRuns, AnExportedDeploymentsOwnPodsAreNotCountedTwice) {
  const TestPod pod = TestPod(Requests("cpu: 6")).Metadata("labels: {app: new}");
  const TestNode node = TestNode().Run(TestPod(pod).Named("new-1")).Run(TestPod(pod).Named("new-2"));
  std::string exported = pod.Deployment(2);
  exported.replace(exported.find("{name: new}"), 11, "{name: new, uid: u}");
  const FitAnswer answer = AnswerOn(node, exported);
  EXPECT_TRUE(answer.fits());
  EXPECT_THAT(answer.workloads.at(0).workload.warnings,
              ElementsAre("it wants 2 and runs 2 already, which leaves 0 to place"));
  EXPECT_FALSE(AnswerOn(node, pod.Deployment(2)).fits());
}

TEST(WhatRuns, DaemonSetsForOtherNodesArePassedOverUnlessTheyAreAll) {
  const std::string elsewhere = DaemonSet(App("arm", 1, "1", "nodeSelector: {kubernetes.io/arch: arm64}"));
  EXPECT_TRUE(AnswerOn(TestNode(), elsewhere + DaemonSet(App("any", 1, "1"))).fits());
  EXPECT_FALSE(AnswerOn(TestNode(), elsewhere).fits());
}

}  // namespace
}  // namespace estimator
