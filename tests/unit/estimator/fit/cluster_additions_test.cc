// What controllers, admission plugins and device plugins do to a pod that its manifest does not show.
#include "tests/unit/support/outcome.h"

namespace estimator {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string AvoidingByLabel(const char* kind, const std::string& count, const std::string& term) {
  return fmt::format(R"({{kind: {}, metadata: {{name: work}}, spec: {{{}, template: {{metadata: {{labels: {{app: a}}}},
      spec: {{containers: [{{name: app}}], affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution:
      [{{topologyKey: kubernetes.io/hostname, {}}}]}}}}}}}}}}}})",
                     kind, count, term);
}

TEST(ControllersLabels, AJobsPodsHaveItsName) {
  for (const std::string key : {"job-name", "batch.kubernetes.io/job-name"}) {
    const std::string job =
        AvoidingByLabel("Job", "parallelism: 8", "labelSelector: {matchLabels: {" + key + ": work}}");
    EXPECT_EQ(AnswerOn(TestNode(), job).workloads.at(0).placed, 1) << key;
  }
}

TEST(ControllersLabels, ThoseOfEachPodExist) {
  const auto placed = [](const char* kind, const char* count, const std::string& key) {
    const std::string term = "labelSelector: {matchExpressions: [{operator: Exists, key: " + key + "}]}";
    return AnswerOn(TestNode(), AvoidingByLabel(kind, count, term)).workloads.at(0).placed;
  };
  EXPECT_EQ(placed("StatefulSet", "replicas: 8", "statefulset.kubernetes.io/pod-name"), 1);
  EXPECT_EQ(placed("Job", "parallelism: 8, completionMode: Indexed", "batch.kubernetes.io/job-completion-index"), 1);
  EXPECT_EQ(placed("Job", "parallelism: 8", "batch.kubernetes.io/job-completion-index"), 8);
}

TEST(ControllersLabels, ANewRevisionAvoidsItsOwnPodsAndNotTheOld) {
  for (const auto& [kind, key] :
       {std::pair("Deployment", "pod-template-hash"), {"StatefulSet", "controller-revision-hash"}}) {
    TestNode node;
    node.Run(TestPod().Named("old").Metadata(fmt::format("labels: {{app: a, {}: old}}", key)));
    const std::string term = fmt::format("labelSelector: {{matchLabels: {{app: a}}}}, matchLabelKeys: [{}]", key);
    EXPECT_EQ(AnswerOn(node, AvoidingByLabel(kind, "replicas: 2", term)).workloads.at(0).placed, 1) << kind;
  }
}

TEST(ExtendedResource, WhoseTaintAClusterMayTolerateIsWarnedOf) {
  TestNode node;
  node.Devices(kGpu, 2, Ids("0")).spec.taints = {{kGpu, "present", kube::kNoSchedule}};
  TestPod pod(Limits("example.com/gpu: 1"));
  EXPECT_THAT(FitOn(node, pod).workload.warnings, ElementsAre(HasSubstr("ExtendedResourceToleration")));
  EXPECT_THAT(FitOn(node, pod.Spec("tolerations: [{operator: Exists}]")).workload.warnings, IsEmpty());
}

TEST(ExtendedResource, OfSharedGpusIsWarnedOfBeyondOne) {
  TestNode node;
  for (const char* id : {"GPU-a::0", "GPU-a::1"}) node.spec.devices[{kGpu, id}] = Ids("0");
  EXPECT_THAT(FitOn(node, TestPod(Limits("example.com/gpu: 1"))).workload.warnings, IsEmpty());
  EXPECT_THAT(FitOn(node, TestPod(Limits("example.com/gpu: 2"))).workload.warnings,
              ElementsAre(HasSubstr("failRequestsGreaterThanOne")));
}

}  // namespace
}  // namespace estimator
