#include "cnr/upload/nrt.h"

#include "cnr/upload/uploader.h"
#include "reporters/builtin/reporter.h"
#include "tests/unit/support/fake_api_server.h"
#include "tests/unit/support/nodes.h"

namespace cnr {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::IsSupersetOf;
using testing::Pair;

Json NrtOf(const TestNode& node, InformerMode mode = InformerMode::kShared) {
  const snapshot::Snapshot snapshot = node.Description();
  return NrtJson(snapshot, reporters::ReportKubelet(snapshot), mode);
}

Strings AttributesOf(const Json& nrt) {
  Strings attributes;
  for (const JsonView item : nrt["attributes"].Items()) attributes[item["name"].String()] = item["value"].String();
  return attributes;
}

// For each zone that has the resource: "capacity allocatable available".
std::vector<std::string> Figures(const Json& nrt, const std::string& resource) {
  std::vector<std::string> figures;
  for (const JsonView zone : nrt["zones"].Items()) {
    for (const JsonView item : zone["resources"].Items()) {
      if (item["name"].String() != resource) continue;
      figures.push_back(
          fmt::format("{} {} {}", item["capacity"].String(), item["allocatable"].String(), item["available"].String()));
    }
  }
  return figures;
}

TEST(PodFingerprint, MatchesTheKnownVectors) {
  EXPECT_EQ(PodFingerprint({}), "pfp0v001ef46db3751d8e999");
  EXPECT_EQ(PodFingerprint({{"default", "test-pod-0"}}), "pfp0v001fe53c4dbd2c5f4a0");
  EXPECT_EQ(PodFingerprint({{"namespace1", "pod1"}}), "pfp0v0019e0420efb37746c6");
  EXPECT_EQ(PodFingerprint({{"default", "test-pod-0"}, {"namespace1", "pod1"}}), "pfp0v001090c08d02d24411c");
}

TEST(Nrt, AnEmptyNode) {
  EXPECT_THAT(NrtOf(TestNode(kSingleNuma, "reservedSystemCPUs: '0'")), IsJson(R"(
apiVersion: topology.node.k8s.io/v1alpha2
kind: NodeResourceTopology
metadata: {name: worker}
attributes:
- {name: nodeTopologyPodsFingerprint, value: pfp0v001ef46db3751d8e999}
- {name: nodeTopologyPodsFingerprintMethod, value: all}
- {name: topologyManagerPolicy, value: single-numa-node}
- {name: topologyManagerScope, value: container}
topologyPolicies: [SingleNUMANodeContainerLevel]
zones:
- name: node-0
  type: Node
  costs: [{name: node-0, value: 10}, {name: node-1, value: 32}]
  resources:
  - {name: cpu, capacity: "8", allocatable: "7", available: "7"}
  - {name: memory, capacity: 16Gi, allocatable: 16Gi, available: 16Gi}
- name: node-1
  type: Node
  costs: [{name: node-0, value: 32}, {name: node-1, value: 10}]
  resources:
  - {name: cpu, capacity: "8", allocatable: "8", available: "8"}
  - {name: memory, capacity: 16Gi, allocatable: 16Gi, available: 16Gi})"));
}

TEST(Nrt, ThePolicyIsGivenInBothForms) {
  const Json nrt = NrtOf(TestNode(
      "restricted", "topologyManagerScope: pod, topologyManagerPolicyOptions: {max-allowable-numa-nodes: '16'}"));
  EXPECT_THAT(AttributesOf(nrt),
              IsSupersetOf({Pair("topologyManagerPolicy", "restricted"), Pair("topologyManagerScope", "pod"),
                            Pair("topologyManagerMaxNUMANodes", "16")}));
  EXPECT_THAT(nrt["topologyPolicies"], IsJson("[RestrictedPodLevel]"));
}

TEST(Nrt, AvailableIsLessByWhatPodsHoldAndNotByWhatTheyRequest) {
  TestNode node(kSingleNuma, kStaticMemory);
  node.Devices(kGpu, 2, Ids("1")).Devices(kNic, 1, {});
  // The third CPU was its init container's.
  node.Run(
      TestPod(Guaranteed(2, "2Gi", "example.com/gpu: 1")).Init(Guaranteed(3)).Named("db"),
      {.cpus = Ids("8-10"), .memory = {{"memory", 2 * kGi, Ids("1")}}, .devices = {{{kGpu, "device-0"}, Ids("1")}}});
  node.Run(TestPod(Requests("cpu: 4, memory: 4Gi")).Named("shared"));
  const Json nrt = NrtOf(node);
  EXPECT_THAT(Figures(nrt, "cpu"), ElementsAre("8 8 8", "8 8 5"));
  EXPECT_THAT(Figures(nrt, "memory"), ElementsAre("16Gi 16Gi 16Gi", "16Gi 16Gi 14Gi"));
  EXPECT_THAT(Figures(nrt, kGpu), ElementsAre("2 2 1"));
  EXPECT_THAT(Figures(nrt, kNic), ElementsAre());
}

TEST(Nrt, MemoryOnSeveralNodesIsChargedOnce) {
  TestNode node("restricted", kStaticMemory);
  node.Run(TestPod(Guaranteed("500m", "20Gi")), {.memory = {{"memory", 20 * kGi, Ids("0,1")}}});
  EXPECT_THAT(Figures(NrtOf(node), "memory"), ElementsAre("16Gi 16Gi 0", "16Gi 16Gi 12Gi"));
}

TEST(Nrt, AvailableIsNeverNegative) {
  TestNode node(kSingleNuma, "reservedSystemCPUs: '0'");
  node.Run(TestPod(Guaranteed(8)), {.cpus = Ids("0-7")});
  EXPECT_THAT(Figures(NrtOf(node), "cpu"), ElementsAre("8 7 0", "8 8 8"));
}

TEST(Nrt, ANumaNodeWithoutCpusIsAZoneToo) {
  EXPECT_THAT(Figures(NrtOf(TestNode(kSingleNuma, "", {.sockets = 1, .numa_without_cpus = 1})), "memory"),
              ElementsAre("16Gi 16Gi 16Gi", "16Gi 16Gi 16Gi"));
}

TEST(Nrt, TheFingerprintIsOfThePodsThatThePluginsInformerCounts) {
  kube::Pod running = TestPod().Named("test-pod-0").Read();
  running.started = true;
  kube::Pod ended = TestPod().Named("pod1").Metadata("namespace: namespace1").Read();
  ended.started = ended.finished = true;
  TestNode node;
  node.Run(running).Run(ended).Bind(TestPod().Named("waiting"));
  node.Run(TestPod(Guaranteed(1)).Named("pulling"), {.cpus = Ids("0")});
  const auto is = [](const char* fingerprint) { return Contains(Pair("nodeTopologyPodsFingerprint", fingerprint)); };
  EXPECT_THAT(AttributesOf(NrtOf(node, InformerMode::kShared)), is("pfp0v001fe53c4dbd2c5f4a0"));
  EXPECT_THAT(AttributesOf(NrtOf(node, InformerMode::kDedicated)), is("pfp0v001090c08d02d24411c"));
}

TEST(Nrt, SparseNumaIdsHideThePolicyUnderWhichThePluginIndexesByThem) {
  const auto sparse = [](const char* policy) {
    TestNode node(policy);
    node.spec.machine.numa_nodes.back().id = 8_numa;
    return NrtOf(node);
  };
  EXPECT_THAT(
      AttributesOf(sparse(kSingleNuma)),
      testing::IsSupersetOf({Pair("topologyManagerPolicy", "none"), Pair("topologyManagerActualPolicy", kSingleNuma)}));
  EXPECT_THAT(Json(sparse(kSingleNuma)["topologyPolicies"]), IsJson("[None]"));
  EXPECT_THAT(AttributesOf(sparse("restricted")), Contains(Pair("topologyManagerPolicy", "restricted")));
}

TEST(Nrt, IsCreatedInOneWriteAndRepairedBesideOtherWritersAttributes) {
  FakeLoop loop;
  FakeTransport transport;
  FakeApiServer server(loop, transport);
  kube::ApiClient client(loop, transport, {.server = "https://api.test"});
  Uploader uploader(loop, client, {.kind = kNrtKind, .node_name = "worker"}, [] {});
  const Json ours = NrtOf(TestNode(kSingleNuma));
  uploader.Publish(std::make_shared<const DesiredObject>(DesiredObject{ours, "node-uid"}));
  server.Run(1min);
  server.Edit(
      Yaml("{zones: [], attributes: [{name: theirs, value: a}, {name: topologyManagerMaxNUMANodes, value: b}]}"));
  server.Run(1min);
  EXPECT_THAT(server.log, ElementsAre("LIST", "WATCH", "POST 201", "PATCH 200"));
  EXPECT_EQ(server.object()["zones"], ours["zones"]);
  Strings expected = AttributesOf(ours);
  expected["theirs"] = "a";
  EXPECT_EQ(AttributesOf(server.object()), expected);
}

}  // namespace
}  // namespace cnr
