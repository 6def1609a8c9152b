#include "base/format/merge_patch.h"
#include "estimator/templates/origins.h"
#include "estimator/templates/shape_json.h"
#include "estimator/templates/template_json.h"
#include "tests/unit/support/nodes.h"

namespace estimator {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using topology::Machine;
using topology::Socket;

// A valid template of 2 x 4 CPUs and 2 x 8Gi, with `changes` merged in.
NodeTemplate Read(const std::string& changes) {
  const Json base =
      Yaml("{kind: NodeTemplate, version: 1, name: box, machine: {sockets: 2, coresPerNuma: 4, memoryPerNuma: 8Gi}}");
  return ReadTemplate(ApplyMergePatch(base.View(), Yaml("{" + changes + "}").View()).View());
}

NodeTemplate ThroughAFile(const NodeTemplate& node) {
  return ReadTemplate(Yaml(ToYaml(ToJson(node).View(), YamlStyle::kCompact)).View());
}

kube::ResourceList WithoutZeros(kube::ResourceList amounts) {
  std::erase_if(amounts, [](const auto& entry) { return entry.second.IsZero(); });
  return amounts;
}

kube::ResourceList Allocatable(const NodeTemplate& node) {
  return WithoutZeros(Imagine(node).node.value().allocatable);
}

std::vector<std::string> PodNames(const NodeTemplate& node) {
  std::vector<std::string> names(node.pods.size());
  std::ranges::transform(node.pods, names.begin(), [](const auto& pod) { return pod->FullName(); });
  return names;
}

TEST(TemplateShape, FirstThreadsComeFirstUnlessTheyAreAdjacent) {
  Shape shape{.sockets = 2, .numa_per_socket = 2, .cores_per_numa = 2, .threads = 2, .l3_per_numa = 2};
  const Machine machine = estimator::MachineOf(shape);
  EXPECT_THAT(machine.sockets, ElementsAre(Socket{0_socket, Ids("0-3,8-11")}, Socket{1_socket, Ids("4-7,12-15")}));
  EXPECT_EQ(machine.numa_nodes.at(1).cpus, Ids("2-3,10-11"));
  EXPECT_THAT(machine.numa_nodes.at(1).distances,
              ElementsAre(Pair(0_numa, 12), Pair(1_numa, 10), Pair(2_numa, 32), Pair(3_numa, 32)));
  EXPECT_EQ(machine.l3_groups.at(7).cpus, Ids("7,15"));
  shape.adjacent_threads = true;
  EXPECT_EQ(estimator::MachineOf(shape).cores.at(1), Ids("2-3"));
  EXPECT_EQ(estimator::MachineOf(shape).numa_nodes.at(1).cpus, Ids("4-7"));
}

TEST(TemplateShape, CpusMustDivideAmongTheCores) {
  Shape shape{.sockets = 2, .threads = 2};
  FitCores(24, shape);
  EXPECT_EQ(shape.cores_per_numa, 6);
  EXPECT_THAT(FailureOf([&] { FitCores(22, shape); }), HasSubstr("22 CPUs do not divide into 2 NUMA nodes"));
}

TEST(TemplateShape, SpreadingLosesNothing) {
  Machine machine = estimator::MachineOf(Shape{.sockets = 3});
  SpreadMemory((16 * kGi) + 1024, machine);
  EXPECT_EQ(machine.Memory(), (16 * kGi) + 1024);
  EXPECT_EQ(machine.numa_nodes[1].memory, machine.numa_nodes[2].memory);
  machine.numa_nodes[1].memory = 0;
  SpreadHugepages(kGi, 5, machine);
  const auto pages = [&](size_t node) { return machine.numa_nodes[node].hugepages.at(kGi); };
  EXPECT_THAT((std::vector{pages(0), pages(1), pages(2)}), ElementsAre(3, 0, 2));
}

TEST(TemplateFile, EveryKeyIsWrittenAsItWasRead) {
  const char* const text = R"(
    kind: NodeTemplate
    version: 1
    name: "010"
    price: 0.35
    assumptions: ["a guess: unchecked"]
    machine: {sockets: 1, numaPerSocket: 2, coresPerNuma: 4, threads: 2, adjacentThreads: true, l3PerNuma: 2,
              memoryPerNuma: [32Gi, 16Gi], hugepagesPerNuma: [{1Gi: 4}, {2Mi: 64}], distances: [[10, 17], [18, 10]]}
    devices:
    - {resource: example.com/gpu, count: 2, numaNodes: [0]}
    - {resource: example.com/gpu, count: 1, numaNodes: [0, 1]}
    - {resource: example.com/nic, count: 3}
    capacity: {ephemeral-storage: 100Gi, example.com/licence: "5"}
    kubeletVersion: v1.33.1
    kubelet: {topologyManagerPolicy: restricted, topologyManagerScope: pod, cpuManagerPolicy: static,
              cpuManagerPolicyOptions: {full-pcpus-only: "true"}, memoryManagerPolicy: Static, maxPods: 40,
              podsPerCore: 2, reservedSystemCPUs: "0", kubeReserved: {memory: 1Gi}, evictionHard: {},
              reservedMemory: [{numaNode: 1, limits: {memory: 1Gi}}]}
    labels: {spot: "yes", generation: "5"}
    taints: [{key: team, value: a, effect: NoSchedule}, {key: team, effect: NoExecute}])";
  EXPECT_THAT(ToJson(ThroughAFile(ReadTemplate(Yaml(text).View()))), IsJson(text));
}

TEST(TemplateFile, APodKeepsAllThatBearsOnOthers) {
  const NodeTemplate node = Read(R"(pods: [{metadata: {namespace: infra, name: mesh, labels: {app: mesh}}, spec: {
    overhead: {cpu: 10m},
    initContainers: [{name: side, restartPolicy: Always, resources: {limits: {cpu: 1, memory: 1Gi}}}],
    containers: [{name: app, ports: [{hostPort: 15001, containerPort: 80}], resources: {requests: {cpu: 100m}}}],
    affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
      {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: rival}}}]}}}}])");
  ASSERT_THAT(PodNames(node), ElementsAre("infra/mesh"));
  const kube::Pod& before = *node.pods.front();
  kube::Pod after = *ThroughAFile(node).pods.at(0);
  after.constraints = before.constraints;
  EXPECT_EQ(after, before);
  EXPECT_EQ(WithoutZeros(kube::EffectiveRequests(after)), Amounts("cpu: 1110m, memory: 1Gi"));
  EXPECT_EQ(after.host_ports.size(), 1);
  EXPECT_EQ(after.anti_affinity.size(), 1);
}

TEST(TemplateFile, AMachineThatNoShapeDescribesIsListedInFull) {
  const std::vector<std::pair<const char*, void (*)(Machine&)>> changes = {
      {"a node without CPUs", [](Machine& m) { m.numa_nodes.push_back({.id = 2_numa, .memory = kGi}); }},
      {"sparse node ids", [](Machine& m) { m.numa_nodes[1].id = 8_numa; }},
      {"sparse socket ids", [](Machine& m) { m.sockets[1].id = 36_socket; }},
      {"one node over both sockets", [](Machine& m) { m.numa_nodes = {{.cpus = m.Cpus(), .memory = kGi}}; }},
      {"swapped nodes", [](Machine& m) { std::swap(m.numa_nodes[0].cpus, m.numa_nodes[1].cpus); }},
      {"cores of two kinds",
       [](Machine& m) { m.cores = {Ids("0,4"), Ids("1,5"), Ids("2"), Ids("3"), Ids("6"), Ids("7")}; }},
      {"one cache for both nodes", [](Machine& m) { m.l3_groups = {{0_cache, m.Cpus()}}; }}};
  for (const auto& [what, change] : changes) {
    Machine machine = ::MachineOf({.cores = 2, .threads = 2});
    for (topology::NumaNode& node : machine.numa_nodes) node.distances.clear();
    ASSERT_TRUE(TemplateMachineJson(machine)["sockets"].IsNumber());
    change(machine);
    EXPECT_TRUE(TemplateMachineJson(machine)["sockets"].IsArray()) << what;
    EXPECT_EQ(ThroughAFile(TemplateOf(machine, "odd")).spec.machine, machine) << what;
  }
}

TEST(TemplateFile, AMistakeIsRefusedWithItsField) {
  const std::vector<Refusal> refusals = {
      {"kind: Node", "kind: must be NodeTemplate"},
      {"version: 2", "version: this release reads version 1 only"},
      {"version: null", "version: "},
      {"name: null", "name: "},
      {"name: ' '", "name: must not be empty"},
      {"lables: {}", "lables: unknown key"},
      {"price: $3", "price: must be a plain number"},
      {"price: 0", "price: must be a plain number above 0"},
      {"price: nan", "price: must be a plain number"},
      {"machine: null", "machine: "},
      {"machine: {cores: 4}", "machine.cores: unknown key"},
      {"machine: {sockets: 0}", "machine.sockets: "},
      {"machine: {threads: two}", "machine.threads: "},
      {"machine: {coresPerNuma: null}", "machine.coresPerNuma: "},
      {"machine: {coresPerNuma: 4097}", "machine: the limit is 8192 CPUs"},
      {"machine: {numaPerSocket: 33}", "machine: the limit is 8192 CPUs and 64 NUMA nodes"},
      {"machine: {l3PerNuma: 3}", "machine: a NUMA node's cores must divide evenly"},
      {"machine: {memoryPerNuma: 64}", "machine.memoryPerNuma: is below 1Mi"},
      {"machine: {memoryPerNuma: [1Gi, 1GB]}", "machine.memoryPerNuma[1]: "},
      {"machine: {memoryPerNuma: [1Gi]}", "machine.memoryPerNuma: needs one entry for each of the 2"},
      {"machine: {hugepagesPerNuma: {1Gi: 9}}", "machine.hugepagesPerNuma.1Gi: the hugepages are more than"},
      {"machine: {hugepagesPerNuma: {1G: 1}}", "machine.hugepagesPerNuma.1G: needs a page size"},
      {"machine: {distances: [[10, 20], [10]]}", "machine.distances[1]: needs one entry"},
      {"machine: {sockets: [{id: 0, cpus: 0-1}], coresPerNuma: null, memoryPerNuma: null, cores: [0-1], "
       "numaNodes: [{id: 0, cpus: '0', memory: 1Gi}]}",
       "machine.numaNodes: must hold just the sockets' CPUs"},
      {"devices: [{resource: gpu, count: 1}]", "devices[0].resource: must be a name with a domain"},
      {"devices: [{resource: a.b/c}]", "devices[0].count: "},
      {"devices: [{resource: a.b/c, count: 1, numa: 0}]", "devices[0].numa: unknown key"},
      {"devices: [{resource: a.b/c, count: 1, numaNodes: [2]}]", "devices[0].numaNodes[0]: the machine has no NUMA"},
      {"devices: [{resource: a.b/c, count: 65537}]", "devices: a template has at most 65536 devices"},
      {"capacity: {cpu: 8}", "capacity.cpu: takes ephemeral-storage and extended resources only"},
      {"capacity: {ephemeral-storage: -1}", "capacity.ephemeral-storage: must not be negative"},
      {"kubelet: {topologyManagerPolicy: single}", "kubelet.topologyManagerPolicy: "},
      {"kubelet: {memoryManagerPolicy: static}", "kubelet.memoryManagerPolicy: "},
      {"kubelet: {kubeReserve: {}}", "kubelet.kubeReserve: unknown key"},
      {"kubelet: {systemReserved: {cpu: -1}}", "kubelet.systemReserved.cpu: must not be negative"},
      {"kubelet: {reservedSystemCPUs: 7-9}", "kubelet.reservedSystemCPUs: the machine lacks the CPUs 8-9"},
      {"kubelet: {reservedMemory: [{numaNode: 2}]}", "kubelet.reservedMemory[0].numaNode: the machine has no"},
      {"labels: {spot: [a]}", "labels.spot: "},
      {"taints: [{key: a, effect: Never}]", "taints[0].effect: "},
      {"taints: [{key: a, valu: b, effect: NoSchedule}]", "taints[0].valu: unknown key"},
      {"pods: [{kind: DaemonSet}]", "pods[0].kind: "},
      {"pods: [{spec: {containers: []}}]", "pods[0].spec.containers: needs at least one container"},
      {"pods: [{spec: {containers: [{name: a, resource: {}}]}}]", "pods[0].spec: a container has no field"}};
  for (const Refusal& refusal : refusals)
    EXPECT_THAT(FailureOf([&] { Read(refusal.input); }), testing::StartsWith(refusal.message)) << refusal.input;
}

TEST(TemplateAllocatable, IsCapacityLessAllThatIsWithheldAndNeverNegative) {
  const std::vector<std::pair<std::string, std::string>> rows = {
      {"", "cpu: 8, memory: 16284Mi, pods: 110"},
      {"kubeReserved: {cpu: 500m, memory: 1Gi}, systemReserved: {cpu: 1, memory: 924Mi}",
       "cpu: 6500m, memory: 14Gi, pods: 110"},
      {"reservedSystemCPUs: 0-2, kubeReserved: {cpu: 1}, evictionHard: {}", "cpu: 5, memory: 16Gi, pods: 110"},
      {"evictionHard: {memory.available: 25%}, maxPods: 30", "cpu: 8, memory: 12Gi, pods: 30"},
      {"evictionHard: {}, podsPerCore: 2", "cpu: 8, memory: 16Gi, pods: 16"},
      {"kubeReserved: {cpu: 9, memory: 10Gi}, systemReserved: {memory: 10Gi}", "pods: 110"},
      {"cpuManagerPolicy: static, memoryManagerPolicy: Static, kubeReserved: {cpu: 9, memory: 20Gi}", "pods: 110"}};
  for (const auto& [kubelet, expected] : rows)
    EXPECT_EQ(Allocatable(Read("kubelet: {" + kubelet + "}")), Amounts(expected)) << kubelet;
}

TEST(TemplateAllocatable, HugepagesAreNotOrdinaryMemory) {
  const NodeTemplate node = Read(
      "machine: {sockets: 1, coresPerNuma: 8, memoryPerNuma: 15917356Ki, hugepagesPerNuma: {1Gi: 6}}, "
      "kubelet: {kubeReserved: {cpu: 2, memory: 4Gi}, systemReserved: {cpu: 1, memory: 2Gi}}");
  EXPECT_EQ(Allocatable(node), Amounts("cpu: 5, memory: 3232044Ki, hugepages-1Gi: 6Gi, pods: 110"));
  EXPECT_FALSE(FitOn(Imagine(node), TestPod(Requests("memory: 4Gi"))).fits());
  EXPECT_TRUE(FitOn(Imagine(node), TestPod(Requests("memory: 3232044Ki"))).fits());
}

TEST(TemplateAllocatable, NamingOneEvictionSignalDropsTheOthersDefaults) {
  const auto allocatable = [](const std::string& kubelet) {
    return Allocatable(ThroughAFile(Read("capacity: {ephemeral-storage: 1000}, kubelet: {" + kubelet + "}")));
  };
  const auto with = [](const std::string& amounts) { return Amounts("cpu: 8, pods: 110, " + amounts); };
  EXPECT_EQ(allocatable(""), with("memory: 16284Mi, ephemeral-storage: 900"));
  EXPECT_EQ(allocatable("evictionHard: {nodefs.available: 50%}"), with("memory: 16Gi, ephemeral-storage: 500"));
  EXPECT_EQ(allocatable("evictionHard: {memory.available: 1Gi}"), with("memory: 15Gi, ephemeral-storage: 1000"));
  EXPECT_EQ(allocatable("evictionHard: {memory.available: 1Gi}, mergeDefaultEvictionSettings: true"),
            with("memory: 15Gi, ephemeral-storage: 900"));
}

TEST(TemplateAllocatable, ReservedMemoryComesFromTheLowestNumaNodes) {
  const snapshot::Snapshot node =
      Imagine(Read("kubelet: {memoryManagerPolicy: Static, evictionHard: {}, kubeReserved: {memory: 9Gi}}"));
  EXPECT_EQ(node.kubelet->memory.at(0_numa).pools.at("memory").allocatable, 0);
  EXPECT_EQ(node.kubelet->memory.at(1_numa).pools.at("memory").allocatable, 7 * kGi);
}

TEST(TemplateCaveats, WhatAKubeletWouldRefuseIsNamed) {
  const std::vector<Refusal> rows = {
      {"assumptions: [a guess]", "a guess"},
      {"kubelet: {cpuManagerPolicy: static}", "the static CPU manager needs a reserved CPU"},
      {"kubelet: {memoryManagerPolicy: Static, reservedMemory: [{numaNode: 0, limits: {memory: 1Gi}}]}",
       "reservedMemory adds up to 1Gi, and the reservations and threshold to 100Mi"},
      {"pods: [{metadata: {name: big}, spec: {containers: [{name: a, resources: {requests: {cpu: 9}}}]}}]",
       "default/big is left out"}};
  for (const Refusal& row : rows)
    EXPECT_THAT(TextsOf(MakeModel(Imagine(Read(row.input)))->caveats), ElementsAre(HasSubstr(row.message)));
  EXPECT_THAT(TextsOf(MakeModel(Imagine(Read("")))->caveats), IsEmpty());
}

TEST(TemplateOfHardware, GpusOfKnownMakersBecomeDevices) {
  Machine machine = ::MachineOf({});
  const auto gpu = topology::DeviceKind::kGpu;
  machine.devices = {{.kind = gpu, .numa = 1_numa, .model = "10de:20b0"},
                     {.kind = gpu, .model = "1002:740f"},
                     {.kind = gpu, .numa = 0_numa, .model = "1a03:2000"},
                     {.kind = topology::DeviceKind::kNic, .numa = 0_numa, .model = "10de:0373"}};
  EXPECT_THAT(ToJson(TemplateOf(machine, "box"))["devices"],
              IsJson("[{resource: amd.com/gpu, count: 1}, {resource: nvidia.com/gpu, count: 1, numaNodes: [1]}]"));
}

constexpr const char* kManifest = R"({kind: Node,
  metadata: {name: pool-7, labels: {kubernetes.io/hostname: pool-7, disk: ssd}},
  spec: {unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule},
    {key: ToBeDeletedByClusterAutoscaler, effect: NoSchedule}, {key: team, value: a, effect: NoSchedule}]},
  status: {nodeInfo: {kubeletVersion: v1.33.2},
    capacity: {cpu: 16, memory: 65000004Ki, hugepages-2Mi: 1Gi, ephemeral-storage: 100Gi, pods: 58, a.b/gpu: 2},
    allocatable: {cpu: 15890m, memory: 60000000Ki, hugepages-2Mi: 1Gi, ephemeral-storage: 80Gi, pods: 58, a.b/gpu: 2}}})";

TEST(TemplateOfANodeManifest, KeepsItsAllocatableAndWhatLastsOfItsLabelsAndTaints) {
  const Json manifest = Yaml(kManifest);
  for (const auto& shape : {std::optional<Shape>(), std::optional(Shape{.sockets = 2, .threads = 2})}) {
    const NodeTemplate node = ThroughAFile(TemplateOfNode(manifest.View(), shape));
    EXPECT_EQ(Allocatable(node), kube::ReadResourceList(manifest["status"]["allocatable"]));
    EXPECT_EQ(node.spec.machine.numa_nodes.size(), shape ? 2 : 1);
    EXPECT_THAT(node.assumptions, Contains(HasSubstr("one NUMA node")).Times(shape ? 0 : 1));
    EXPECT_THAT(node.spec.labels, ElementsAre(Pair("disk", "ssd")));
    EXPECT_THAT(node.spec.taints, ElementsAre(kube::Taint{"team", "a", "NoSchedule"}));
    EXPECT_EQ(node.kubelet_version, "v1.33.2");
  }
}

TEST(TemplateOfANodeManifest, MayBeTheOnlyItemOfAList) {
  EXPECT_EQ(TemplateOfNode(Yaml(fmt::format("{{kind: List, items: [{}]}}", kManifest)).View(), {}).spec.name, "pool-7");
  const std::vector<Refusal> refusals = {
      {fmt::format("{{kind: List, items: [{0}, {0}]}}", kManifest), "kind: must be Node"},
      {"{kind: Node, status: {capacity: {memory: 1Gi}}}", "status.capacity.cpu: "},
      {"{kind: Node, status: {capacity: {cpu: 2}}}", "status.capacity.memory: "},
      {"{kind: Node, status: {capacity: {cpu: 1500m, memory: 1Gi}}}", "status.capacity.cpu: must be whole CPUs"}};
  for (const Refusal& refusal : refusals)
    EXPECT_THAT(FailureOf([&] { TemplateOfNode(Yaml(refusal.input).View(), {}); }), HasSubstr(refusal.message));
}

TestNode BusyNode() {
  TestNode node(kSingleNuma,
                "memoryManagerPolicy: Static, reservedSystemCPUs: '0', kubeReserved: {memory: 1Gi}, "
                "reservedMemory: [{numaNode: 1, limits: {memory: 1Gi}}]",
                {.hugepages = {{kGi, 2}}});
  node.Devices(kGpu, 2, Ids("1"));
  const auto daemon = [](const char* name, const std::string& resources) {
    return TestPod(resources).Named(name).Metadata("ownerReferences: [{kind: DaemonSet, controller: true}]").Read();
  };
  kube::Pod leaving = daemon("logs-aaaaa", Requests("cpu: 3"));
  leaving.terminating = true;
  kube::Pod finished = daemon("setup-ccccc", Requests("cpu: 1"));
  finished.finished = true;
  kube::Pod mirror = TestPod(Guaranteed(2)).Named("etcd-worker").Read();
  mirror.static_uid = "hash";
  node.Run(leaving).Run(daemon("logs-bbbbb", Requests("cpu: 500m"))).Run(finished).Run(mirror, {.cpus = Ids("1-2")});
  node.Run(TestPod(Guaranteed(8)).Named("tenant"), {.cpus = Ids("8-15")}).Bind(TestPod(Guaranteed(1)));
  return node;
}

TEST(TemplateOfARealNode, KeepsOnlyItsDaemonSetAndStaticPods) {
  const NodeTemplate node = ThroughAFile(TemplateOf(BusyNode().Description()));
  EXPECT_THAT(PodNames(node), ElementsAre("default/etcd", "default/logs"));
  const auto model = MakeModel(Imagine(node));
  EXPECT_EQ(model->state.free.cpus, Ids("3-15"));
  EXPECT_EQ(model->state.requested.at(1), 2500);
}

TEST(TemplateOfARealNode, GivesWhatTheNodeGives) {
  const snapshot::Snapshot real = BusyNode().Description();
  const NodeTemplate node = ThroughAFile(TemplateOf(real));
  EXPECT_EQ(Allocatable(node), WithoutZeros(real.node.value().allocatable));
  EXPECT_THAT(node.assumptions, IsEmpty());
  const snapshot::Snapshot imagined = Imagine(node);
  EXPECT_EQ(imagined.kubelet->allocatable_cpus, Ids("1-15"));
  EXPECT_EQ(imagined.kubelet->memory.at(0_numa).pools.at("memory").allocatable, 14 * kGi);
  EXPECT_EQ(imagined.kubelet->memory.at(1_numa).pools.at("memory").allocatable, 13 * kGi);
}

TEST(TemplateOfARealNode, BelievesTheNodeOverItsConfiguration) {
  snapshot::Snapshot real = BusyNode().Description();
  kube::ResourceList& allocatable = real.node.value().allocatable;
  allocatable["memory"] = kube::Quantity::Bytes(20 * kGi);
  const NodeTemplate node = ThroughAFile(TemplateOf(real));
  EXPECT_EQ(Allocatable(node), WithoutZeros(allocatable));
  EXPECT_THAT(node.assumptions, ElementsAre(HasSubstr("allocatable is what the Node says")));
}

TEST(TemplateOfARealNode, LosesItsPassingTroubles) {
  snapshot::Snapshot real = BusyNode().Description();
  auto state = std::make_shared<kube::KubeletState>(*real.kubelet);
  state->unhealthy_devices.insert(state->healthy_devices.extract(state->healthy_devices.begin()));
  real.kubelet = state;
  kube::Node& node = real.node.value();
  node.allocatable[kGpu] = kube::Quantity::Count(1);
  node.unschedulable = true;
  node.taints = {{"node.kubernetes.io/disk-pressure", "", "NoSchedule"}};
  const TestPod pod(Guaranteed(8, "1Gi", "example.com/gpu: 2"));
  EXPECT_FALSE(FitOn(real, pod).fits());
  EXPECT_TRUE(FitOn(Imagine(TemplateOf(real)), pod).fits());
}

TEST(TemplateOfARealNode, NeedsTheKubeletsState) {
  snapshot::Snapshot real = BusyNode().Description();
  real.kubelet = nullptr;
  EXPECT_EQ(KindOfFailure([&] { TemplateOf(real); }), ErrorKind::kUnavailable);
}

}  // namespace
}  // namespace estimator
