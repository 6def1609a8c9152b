// Short ways to write the nodes and pods that the estimator is asked about.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "estimator/fit/fit.h"
#include "estimator/node/empty_node.h"
#include "tests/unit/support/values.h"

inline constexpr const char* kSingleNuma = "single-numa-node";
inline constexpr const char* kStaticMemory = "memoryManagerPolicy: Static";
inline constexpr const char* kPodScope = "topologyManagerScope: pod";
inline constexpr const char* kGpu = "example.com/gpu";
inline constexpr const char* kNic = "example.com/nic";

struct MachineShape {
  unsigned sockets = 2;
  unsigned numa_per_socket = 1;
  unsigned cores = 8;  // On each NUMA node, as are the memory and the hugepages.
  unsigned threads = 1;
  topology::Bytes memory = 16 * kGi;
  std::map<topology::Bytes, int64_t> hugepages;
  unsigned cores_per_cache = 0;
  unsigned numa_without_cpus = 0;
};

// As on Linux, the first threads of all cores are numbered before the second. Nodes of one socket are the closest.
inline topology::Machine MachineOf(const MachineShape& shape) {
  topology::Machine machine;
  const unsigned with_cpus = shape.sockets * shape.numa_per_socket;
  for (unsigned id = 0; id < with_cpus + shape.numa_without_cpus; ++id)
    machine.numa_nodes.push_back({.id = topology::NumaId{id}, .memory = shape.memory, .hugepages = shape.hugepages});
  for (topology::NumaNode& from : machine.numa_nodes) {
    for (unsigned to = 0; to < machine.numa_nodes.size(); ++to)
      from.distances[topology::NumaId{to}] =
          Number(from.id) / shape.numa_per_socket == to / shape.numa_per_socket ? 12 : 32;
    from.distances[from.id] = 10;
  }
  const auto add = []<typename Id>(std::vector<topology::CpuGroup<Id>>& groups, unsigned id,
                                   const topology::CpuSet& cpus) {
    if (id == groups.size()) groups.push_back({Id{id}});
    groups[id].cpus |= cpus;
  };
  const unsigned cores = with_cpus * shape.cores;
  for (unsigned core = 0; core < cores; ++core) {
    topology::CpuSet& cpus = machine.cores.emplace_back();
    for (unsigned thread = 0; thread < shape.threads; ++thread) cpus.InsertNumber(core + (thread * cores));
    machine.numa_nodes[core / shape.cores].cpus |= cpus;
    add(machine.sockets, core / shape.cores / shape.numa_per_socket, cpus);
    if (shape.cores_per_cache > 0) add(machine.l3_groups, core / shape.cores_per_cache, cpus);
  }
  return machine;
}

// A container's `resources`. `more` is like "example.com/gpu: 1".
template <typename Cpu>
std::string Guaranteed(const Cpu& cpu, const std::string& memory = "1Gi", const std::string& more = "") {
  return fmt::format("limits: {{cpu: {}, memory: {}, {}}}", cpu, memory, more);
}
inline std::string Requests(const std::string& amounts) { return "requests: {" + amounts + "}"; }
inline std::string Limits(const std::string& amounts) { return "limits: {" + amounts + "}"; }

// A manifest, whose parts are given as the insides of YAML flow mappings. It starts with one container, "app".
class TestPod {
 public:
  explicit TestPod(const std::string& resources = "", const std::string& fields = "")
      : containers_{Container("app", resources, fields)} {}

  TestPod& Named(const std::string& name) {
    name_ = name;
    return *this;
  }
  TestPod& Metadata(const std::string& fields) { return Add(metadata_, fields); }
  TestPod& Spec(const std::string& fields) { return Add(spec_, fields); }
  TestPod& App(const std::string& resources) {
    return Add(containers_, Container(fmt::format("app{}", containers_.size() + 1), resources, ""));
  }
  TestPod& Init(const std::string& resources, const std::string& fields = "") {
    return Add(init_, Container(fmt::format("init{}", init_.size() + 1), resources, fields));
  }
  TestPod& Sidecar(const std::string& resources) { return Init(resources, "restartPolicy: Always"); }

  // Each is one document of a stream.
  std::string Manifest() const { return "---\n{apiVersion: v1, kind: Pod, " + Body() + "}\n"; }
  std::string Deployment(int64_t replicas) const {
    return fmt::format("---\n{{kind: Deployment, metadata: {{name: {}}}, spec: {{replicas: {}, template: {{{}}}}}}}\n",
                       name_, replicas, Body());
  }

  // With the API server's defaults.
  kube::Pod Read() const { return *estimator::ReadWorkloads(Manifest()).workloads.front().pod; }

 private:
  using Parts = std::vector<std::string>;

  static std::string Container(const std::string& name, const std::string& resources, const std::string& fields) {
    return fmt::format("{{name: {}, resources: {{{}}}, {}}}", name, resources, fields);
  }
  TestPod& Add(Parts& parts, const std::string& part) {
    if (!part.empty()) parts.push_back(part);
    return *this;
  }
  std::string Body() const {
    return fmt::format("metadata: {{name: {}, {}}}, spec: {{initContainers: [{}], containers: [{}], {}}}", name_,
                       fmt::join(metadata_, ", "), fmt::join(init_, ", "), fmt::join(containers_, ", "),
                       fmt::join(spec_, ", "));
  }

  std::string name_ = "new";
  Parts metadata_;
  Parts spec_;
  Parts init_;
  Parts containers_;
};

// A node named "worker", with the static CPU manager and nothing reserved. `config` adds to its KubeletConfiguration.
class TestNode {
 public:
  explicit TestNode(const std::string& policy = "none", const std::string& config = "", const MachineShape& shape = {})
      : spec{.name = "worker",
             .machine = MachineOf(shape),
             .config = kube::ReadKubeletConfig(Yaml("{evictionHard: {}, " + config + "}").View())} {
    spec.config.topology_policy = policy;
    spec.config.static_cpus = true;
    spec.config.confirmed = true;
  }

  // Without NUMA nodes, they have no topology.
  TestNode& Devices(const std::string& resource, int count, const topology::NumaSet& nodes) {
    for (int i = 0; i < count; ++i) spec.devices[{resource, fmt::format("device-{}", spec.devices.size())}] = nodes;
    return *this;
  }

  // A pod that the kubelet has yet to see. The model admits those in order, after all that are running.
  TestNode& Bind(const TestPod& pod) { return Bind(pod.Read()); }
  TestNode& Bind(kube::Pod pod) { return Add(std::move(pod)); }

  // A pod that the kubelet has admitted, and to which it gave `holding`.
  TestNode& Run(const TestPod& pod, const kube::Holding& holding = {}) { return Run(pod.Read(), holding); }
  TestNode& Run(kube::Pod pod, const kube::Holding& holding = {}) {
    pod.acknowledged = pod.admitted = true;
    pod.constraints = nullptr;
    if (!holding.empty()) holders_.push_back({{pod.name_space, pod.name}, "uid-" + pod.name, {{"", holding}}});
    return Add(std::move(pod));
  }

  // A pod that the kubelet has rejected.
  TestNode& Reject(const TestPod& manifest, const std::string& reason) {
    kube::Pod pod = manifest.Read();
    pod.acknowledged = pod.finished = true;
    pod.constraints = nullptr;
    pod.rejection = reason;
    return Add(std::move(pod));
  }

  // Runs a pod "busy-N" on the lowest CPUs of each NUMA node N, so that just so many stay free.
  TestNode& FreeCpus(const std::vector<size_t>& counts) {
    for (size_t i = 0; i < counts.size(); ++i) {
      const topology::CpuSet& all = spec.machine.numa_nodes.at(i).cpus;
      topology::CpuSet busy;
      for (const topology::CpuId cpu : all) {
        if (busy.size() + counts[i] < all.size()) busy.Insert(cpu);
      }
      if (!busy.empty()) Run(TestPod(Guaranteed(busy.size())).Named(fmt::format("busy-{}", i)), {.cpus = busy});
    }
    return *this;
  }

  snapshot::Snapshot Description() const {
    snapshot::Snapshot description = estimator::EmptyNode(spec);
    auto state = std::make_shared<kube::KubeletState>(*description.kubelet);
    state->holders = holders_;
    for (const kube::Holder& holder : holders_) {
      const kube::Holding total = kube::TotalOf(holder);
      for (const kube::MemoryBlock& block : total.memory) Book(block, state->memory);
    }
    description.kubelet = std::move(state);
    description.pods = pods_;
    return description;
  }
  std::shared_ptr<const estimator::NodeModel> Model() const { return estimator::MakeModel(Description()); }

  estimator::NodeSpec spec;

 private:
  static void Book(const kube::MemoryBlock& block, kube::MemoryBooks& books) {
    topology::Bytes left = block.size;
    for (const topology::NumaId id : block.nodes) {
      kube::MemoryNode& node = books.at(id);
      kube::MemoryPool& pool = node.pools.at(block.resource);
      const topology::Bytes taken = std::min(left, pool.allocatable - pool.used);
      pool.used += taken;
      left -= taken;
      node.group = block.nodes;
      ++node.assignments;
    }
  }

  TestNode& Add(kube::Pod pod) {
    pod.uid = "uid-" + pod.name;
    pod.arrival = pods_.size() + 1;
    pods_.push_back(std::make_shared<const kube::Pod>(std::move(pod)));
    return *this;
  }

  kube::Pods pods_;
  std::vector<kube::Holder> holders_;
};

// Each of its 34 NUMA nodes is one GPU or one NIC short of the most. No twelve of them have what HardPod wants, and
// the search that would show it is cut short.
inline TestNode HardNode() {
  TestNode node("restricted", "topologyManagerPolicyOptions: {max-allowable-numa-nodes: '34'}",
                {.numa_without_cpus = 32});
  for (size_t i = 0; i < node.spec.machine.numa_nodes.size(); ++i) {
    const topology::NumaSet here{node.spec.machine.numa_nodes[i].id};
    node.Devices(kGpu, i % 2 == 0 ? 20 : 19, here).Devices(kNic, i % 2 == 0 ? 19 : 20, here);
  }
  return node;
}
inline TestPod HardPod(const std::string& cpu = "10") {
  return TestPod(Requests("cpu: " + cpu) + ", " + Limits("example.com/gpu: 235, example.com/nic: 235"));
}

inline estimator::FitAnswer AnswerOn(const snapshot::Snapshot& node, const std::string& manifests,
                                     const estimator::FitOptions& options = {}) {
  return estimator::Fit(estimator::MakeModel(node), estimator::ReadWorkloads(manifests), options);
}
inline estimator::FitAnswer AnswerOn(const TestNode& node, const std::string& manifests,
                                     const estimator::FitOptions& options = {}) {
  return AnswerOn(node.Description(), manifests, options);
}

// On a TestNode or a snapshot::Snapshot.
template <typename Node>
estimator::WorkloadFit FitOn(const Node& node, const TestPod& pod) {
  return AnswerOn(node, pod.Manifest()).workloads.front();
}
