// Manifests and descriptions of nodes. What is accepted is also put to the estimator, where its values are used.
#include "base/format/yaml.h"
#include "base/text.h"
#include "cnr/admission/admission_state.h"
#include "cnr/admission/layout_records.h"
#include "estimator/fit/fit_json.h"
#include "estimator/packing/estimate_json.h"
#include "estimator/templates/gce/gce.h"
#include "estimator/templates/origins.h"
#include "estimator/templates/template_json.h"
#include "fleet/vacancy/vacancy_json.h"
#include "snapshot/format/snapshot_json.h"
#include "tests/fuzz/targets.h"

namespace fuzz {
namespace {

constexpr size_t kMostBytes = size_t{1} << 20U;

const estimator::Input& SomePods() {
  static const auto input = estimator::ReadWorkloads(R"(
    {kind: ReplicaSet, metadata: {name: db}, spec: {replicas: 3, template: {spec: {priority: 5, containers: [
      {name: db, resources: {limits: {cpu: 2, memory: 1Gi, a.io/gpu: 1}}}]}}}})");
  return input;
}

void AskFit(snapshot::Snapshot node, const estimator::Input& input) {
  const estimator::FitAnswer answer = estimator::Fit(estimator::MakeModel(std::move(node)), input, {.evict = true});
  for (const estimator::WorkloadFit& one : answer.workloads)
    Expect(one.placed >= 0 && one.placed <= one.workload.wanted, "no more pods are placed than wanted");
  ThroughText(ToJson(answer, {}));
}

void AskBoth(const estimator::NodeTemplate& node, const estimator::Input& input) {
  AskFit(Imagine(node), input);
  const estimator::Estimate estimate = EstimateNodes(node, input);
  Expect(estimate.bound.nodes <= estimate.nodes, "the plan respects its lower bound");
  ThroughText(ToJson(estimate, {}));
}

}  // namespace

const estimator::NodeTemplate& SomeNode() {
  static const auto node = estimator::ReadTemplate(ParseDocument(R"(
    {kind: NodeTemplate, version: 1, name: node, labels: {zone: a}, capacity: {ephemeral-storage: 9Gi},
     machine: {sockets: 2, coresPerNuma: 2, threads: 2, memoryPerNuma: 8Gi, hugepagesPerNuma: {1Gi: 2}},
     devices: [{resource: a.io/gpu, count: 2, numaNodes: [1]}],
     kubelet: {topologyManagerPolicy: restricted, cpuManagerPolicy: static, memoryManagerPolicy: Static,
               reservedSystemCPUs: 0, maxPods: 6}})")
                                                       .View());
  return node;
}

void Manifests(std::string_view text) { AskBoth(SomeNode(), estimator::ReadWorkloads(text, {kMostBytes, 50})); }

void KubeEnv(std::string_view text) {
  const estimator::GceInstance instance{.machine_type = "n2-standard-4",
                                        .zone = "us-east1-c",
                                        .accelerators = {{"nvidia-l4", 1}},
                                        .boot_disk = int64_t{100} << 30U,
                                        .env = estimator::ParseKubeEnv(text)};
  const Json made = ThroughText(ToJson(TemplateOf(instance, std::nullopt, std::nullopt)));
  AskBoth(estimator::ReadTemplate(made.View()), SomePods());
}

void Templates(std::string_view text) {
  const estimator::NodeTemplate node = estimator::ReadTemplate(ParseDocument(text, kMostBytes).View());
  const Json saved = ThroughText(ToJson(node));
  Expect(ToJson(MustSucceed([&] { return estimator::ReadTemplate(saved.View()); })) == saved, "a template reads back");
  AskBoth(node, SomePods());
}

void Snapshots(std::string_view text) {
  const snapshot::Snapshot node = snapshot::ReadSnapshot(ParseDocument(text, kMostBytes).View());
  const Json saved = ThroughText(ToJson(node));
  Expect(ToJson(MustSucceed([&] { return snapshot::ReadSnapshot(saved.View()); })) == saved, "a snapshot reads back");
  AskFit(node, SomePods());
  AskBoth(estimator::TemplateOf(node), SomePods());
}

// A line for each of the three attributes.
void AdmissionStates(std::string_view text) {
  Json::Parse(Json(text).Dump());  // The attributes arrive as JSON, which refuses what is not UTF-8.
  std::vector<std::string_view> lines = Split(text, '\n');
  lines.resize(3, "");
  const cnr::AdmissionState published{
      std::string(lines[0]), std::string(lines[1]), std::string(lines[2]), {"default/db/1a2b3c"}};
  snapshot::Snapshot node;
  cnr::AdmissionDecoder().Decode(published, node);
  Expect(MustSucceed([&] { return cnr::ParseLayout(cnr::LayoutText(*node.machine)); }).cores == node.machine->cores,
         "a layout reads back");
  AskFit(node, SomePods());
  fleet::LayoutPool layouts;
  ThroughText(ToJson(fleet::FleetVacancy{.nodes = {VacancyOf(fleet::MemberOf({.snapshot = node}, layouts))}}));
}

}  // namespace fuzz
