// What is written is read back and compared as values. Comparing two writings could not see a field that both drop.
#include "snapshot/format/snapshot_json.h"

#include <memory>
#include <string>
#include <utility>

#include "kube/objects/pod_json.h"
#include "tests/unit/support/nodes.h"

namespace snapshot {
namespace {

using testing::IsEmpty;

Snapshot Reread(const Snapshot& original) { return ReadSnapshot(Json::Parse(ToJson(original).Dump()).View()); }

kube::Pod RereadPod(const kube::Pod& pod) {
  Snapshot node = TestNode().Description();
  node.pods = {std::make_shared<const kube::Pod>(pod)};
  return *Reread(node).pods.at(0);
}

constexpr const char* kWaitingPodWithEverything = R"(
metadata:
  namespace: team
  name: db
  uid: db-uid
  resourceVersion: '7'
  deletionTimestamp: '2025-01-01T00:00:00Z'
  labels: {app: db}
  ownerReferences: [{kind: DaemonSet}]
  annotations:
    kubernetes.io/config.mirror: static-uid
    katalyst.kubewharf.io/qos_level: dedicated_cores
    katalyst.kubewharf.io/memory_enhancement: '{"numa_binding": "true"}'
spec:
  priority: 3
  overhead: {cpu: 100m}
  resources: {requests: {cpu: 8}, limits: {cpu: 9}}
  initContainers:
  - {name: init, resources: {requests: {cpu: 1}}}
  - {name: proxy, restartPolicy: Always, ports: [{hostPort: 53, protocol: UDP, hostIP: 10.0.0.1}]}
  containers: [{name: db, resources: {requests: {cpu: 2}, limits: {memory: 1Gi}}, ports: [{hostPort: 80}]}]
  volumes: [{emptyDir: {}}, {persistentVolumeClaim: {}}]
  resourceClaims: [{name: gpu}]
  os: {name: linux}
  nodeSelector: {disk: ssd}
  securityContext: {sysctls: [{name: net.ipv4.tcp_rmem}]}
  tolerations: [{key: dedicated, value: db, effect: NoExecute}, {key: sla, operator: Gt, value: '900'}, {key: a, operator: Near}]
  hostNetwork: true
  hostUsers: false
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchExpressions: [{key: zone, operator: In, values: [a]}]
          matchFields: [{key: metadata.name, operator: In, values: [worker]}]
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: zone, namespaces: [a], namespaceSelector: {}, labelSelector: {matchLabels: {app: db}}}
status: {qosClass: Burstable})";

constexpr const char* kResizingPod = R"(
metadata: {name: web, uid: web-uid}
spec: {containers: [{name: web, resources: {requests: {cpu: 4}}}]}
status:
  startTime: '2025-01-01T00:00:00Z'
  conditions: [{type: PodResizePending, reason: Infeasible}]
  containerStatuses: [{name: web, resources: {requests: {cpu: 2}}, allocatedResources: {cpu: 3}}]
  allocatedResources: {cpu: 3}
  extendedResourceClaimStatus: {requestMappings: [{resourceName: example.com/gpu}]})";

TEST(SavedPod, KeepsAllOfOneThatWaits) {
  const kube::Pod original = kube::ReadPod(Yaml(kWaitingPodWithEverything).View());
  ASSERT_TRUE(original.unread_terms);
  const kube::Pod copy = RereadPod(original);
  EXPECT_TRUE(copy.unread_terms);
  ASSERT_TRUE(original.constraints);
  EXPECT_EQ(copy, original);
}

TEST(SavedPod, KeepsAResizeInProgress) {
  const kube::Pod original = kube::ReadPod(Yaml(kResizingPod).View());
  ASSERT_TRUE(original.pending_resize == kube::PendingResize::kInfeasible &&
              original.containers.at(0).granted.actuated);
  EXPECT_EQ(RereadPod(original), original);
}

TEST(SavedSnapshot, KeepsAllButHowItWasRead) {
  TestNode node("restricted",
                "memoryManagerPolicy: Static, topologyManagerScope: pod, reservedSystemCPUs: '0', maxPods: 20, "
                "podsPerCore: 3, cpuManagerPolicyOptions: {full-pcpus-only: true}, featureGates: {A: true}, "
                "topologyManagerPolicyOptions: {prefer-closest-numa-nodes: true}, allowedUnsafeSysctls: [net.*], "
                "kubeReserved: {memory: 1Gi}, systemReserved: {cpu: 1}, "
                "reservedMemory: [{numaNode: 0, limits: {memory: 1Gi}}]",
                {.cores = 4, .threads = 2, .hugepages = {{kGi, 2}}, .cores_per_cache = 2});
  node.spec.taints = {{"busy", "yes", kube::kPreferNoSchedule}};
  Snapshot original = node.FreeCpus({8, 6}).Description();
  original.taken = ParseTime("2025-01-01T00:00:09Z");
  original.assumptions = {"it is flat"};
  original.node->unschedulable = true;
  original.node->pressures = {"DiskPressure"};
  original.node->kubelet_version = "v1.33.1";
  original.node->declared_features = {"Novel"};
  original.cnr->taints[{.key = "hot", .qos_level = "reclaimed_cores", .effect = kube::kNoSchedule}] = "very";
  original.cnr->reclaimed[kube::kReclaimedCpu] = kube::Quantity::Count(500);
  const Health failing{.error = {.cause = "no socket"}, .last_success = ParseTime("2025-01-01T00:00:00Z")};
  original.sources = {{Source::kKubelet, failing}};

  const Snapshot copy = Reread(original);
  EXPECT_EQ(copy.node_name, original.node_name);
  EXPECT_EQ(copy.taken, original.taken);
  EXPECT_EQ(copy.assumptions, original.assumptions);
  EXPECT_EQ(*copy.machine, *original.machine);
  EXPECT_EQ(copy.kubelet_presence, KubeletPresence::kPresent);
  EXPECT_EQ(*copy.kubelet, *original.kubelet);
  EXPECT_EQ(copy.kubelet_config, original.kubelet_config);
  EXPECT_EQ(copy.cnr, original.cnr);
  kube::Node reachable_by_name = *original.node;
  reachable_by_name.hostname = reachable_by_name.address = "worker";
  EXPECT_EQ(copy.node, reachable_by_name);
  ASSERT_EQ(copy.sources.size(), 1U);
  EXPECT_EQ(copy.sources[0].source, Source::kKubelet);
  EXPECT_EQ(copy.sources[0].health.error, failing.error);
  EXPECT_EQ(copy.sources[0].health.last_success, failing.last_success);
}

TEST(SavedSnapshot, LeavesOutPodsThatHaveFinished) {
  kube::Pod pod = TestPod().Read();
  pod.finished = true;
  EXPECT_THAT(Reread(TestNode().Run(pod).Description()).pods, IsEmpty());
}

}  // namespace
}  // namespace snapshot
