// The CPU time and memory of each step from the kubelet's files to a patch or an answer, on a node of any size.
// Usage: scale-bench TIMES. Prints a JSON object, for a node of TIMES * 192 CPUs and TIMES * 110 pods.
#include <malloc.h>

#include <ctime>
#include <iostream>

#include "base/text.h"
#include "cnr/report_json.h"
#include "cnr/upload/patcher.h"
#include "cnr/upload/target.h"
#include "estimator/fit/fit_json.h"
#include "estimator/node/preparation.h"
#include "kube/kubelet/reconcile.h"
#include "kube/objects/pod_json.h"
#include "reporters/composer.h"
#include "tests/unit/support/nodes.h"

namespace {

constexpr unsigned kNumaNodes = 8;
constexpr int64_t kPodBytes = int64_t{256} << 20U;

// What the API server and the kubelet say of a node on which each pod holds a CPU and some memory.
struct Sources {
  snapshot::Snapshot empty;
  std::vector<std::string> pods;
  std::string cpu_file;
  std::string memory_file;
  kube::PodList list;
};

Json BooksJson(const kube::KubeletState& empty, const std::vector<int64_t>& pods_by_node) {
  Json books = Json::Object();
  for (const auto& [id, node] : empty.memory) {
    const Json pool = Json::Object()
                          .Add("allocatable", node.pools.at("memory").allocatable)
                          .Add("reserved", pods_by_node[Number(id)] * kPodBytes);
    books.Add(std::to_string(Number(id)),
              Json::Object()
                  .Add("numberOfAssignments", pods_by_node[Number(id)])
                  .Add("cells", Json::ArrayOf(node.group, topology::Number<topology::NumaId>))
                  .Add("memoryMap", Json::Object().Add("memory", pool)));
  }
  return books;
}

Sources SourcesOf(unsigned times) {
  const TestNode node(
      kSingleNuma, fmt::format("{}, maxPods: {}", kStaticMemory, 250 * times),
      {.numa_per_socket = kNumaNodes / 2, .cores = 12 * times, .threads = 2, .memory = 16 * kGi * times});
  Sources sources{.empty = node.Description()};
  topology::CpuSet shared = sources.empty.machine->Cpus();
  std::vector<int64_t> pods_by_node(kNumaNodes);
  Json cpus = Json::Object();
  Json memory = Json::Object();
  for (unsigned i = 0; i < 110 * times; ++i) {
    const unsigned numa = i / (24 * times);
    const topology::CpuId cpu = (shared & sources.empty.machine->numa_nodes[numa].cpus).front();
    const std::string name = fmt::format("resident-{}", i);
    const std::string uid = fmt::format("{:08x}-0000-4000-8000-000000000000", i);
    shared.Erase(cpu);
    ++pods_by_node[numa];
    const std::string amounts = R"({"cpu": "1", "memory": "256Mi"})";
    sources.pods.push_back(fmt::format(
        R"({{"metadata": {{"namespace": "default", "name": "{0}", "uid": "{1}"}}, "spec": {{"containers": [
            {{"name": "app", "resources": {{"requests": {2}, "limits": {2}}}}}]}},
            "status": {{"phase": "Running", "startTime": "2026-01-01T00:00:00Z"}}}})",
        name, uid, amounts));
    sources.list[{"default", name}]["app"] = {.cpus = {cpu},
                                              .memory = {{"memory", kPodBytes, {topology::NumaId{numa}}}}};
    cpus.Add(uid, Json::Object().Add("app", std::to_string(Number(cpu))));
    const Json block =
        Json::Object().Add("type", "memory").Add("size", kPodBytes).Add("numaAffinity", Json::Array({numa}));
    memory.Add(uid, Json::Object().Add("app", Json::Array({block})));
  }
  sources.cpu_file =
      Json::Object().Add("policyName", "static").Add("defaultCpuSet", shared.ToString()).Add("entries", cpus).Dump();
  sources.memory_file = Json::Object()
                            .Add("policyName", "Static")
                            .Add("machineState", BooksJson(*sources.empty.kubelet, pods_by_node))
                            .Add("entries", memory)
                            .Dump();
  return sources;
}

// Adds the median CPU time of `step` to the figures, in milliseconds, and returns its result.
template <typename Step>
auto Timed(const char* name, Json& figures, const Step& step) {
  std::vector<std::clock_t> times(21);
  for (std::clock_t& time : times) {
    const std::clock_t start = std::clock();
    step();
    time = std::clock() - start;
  }
  std::ranges::sort(times);
  figures.Add(name, 1000.0 * static_cast<double>(times[times.size() / 2]) / CLOCKS_PER_SEC);
  return step();
}

Json Measure(const Sources& sources) {
  Json figures = Json::Object();
  const size_t heap_before = mallinfo2().uordblks;
  snapshot::Snapshot snapshot = sources.empty;
  snapshot.pods = Timed("read the pods", figures, [&] {
    kube::Pods pods;
    for (const std::string& text : sources.pods)
      pods.push_back(std::make_shared<const kube::Pod>(kube::ReadPod(Json::Parse(text).View())));
    return pods;
  });
  const kube::StateFiles files = Timed("read the state files", figures, [&] {
    return kube::StateFiles{kube::ParseCpuFile(sources.cpu_file), kube::ParseMemoryFile(sources.memory_file)};
  });
  const kube::Allocatable allocatable{.cpus = sources.empty.kubelet->allocatable_cpus};
  snapshot.kubelet = Timed("reconcile", figures, [&] {
    return std::make_shared<const kube::KubeletState>(
        kube::Reconcile({files, sources.list, allocatable, snapshot.pods, {}, {}, {}, true, {}}).state);
  });
  reporters::Composer composer({reporters::BuiltIn().begin(), reporters::BuiltIn().end()});
  const auto desired_for = [&](const snapshot::Snapshot& node) {
    return cnr::DesiredObject{cnr::ToJson(composer.Compose(node), node.node_name), "uid"};
  };
  const cnr::DesiredObject desired = Timed("report", figures, [&] { return desired_for(snapshot); });
  Json live = cnr::Target({}, desired_for(sources.empty));
  const std::string patch = Timed("make the patch", figures, [&] {
    return cnr::Patcher().Patch(cnr::Part::kStatus, live.View(), cnr::Target(live.View(), desired).View()).Dump();
  });
  const auto model =
      Timed("make the model", figures, [&] { return estimator::MakeModel(estimator::PrepareForJudging(snapshot)); });
  const auto fit = [&](const char* name, unsigned cpus) {
    const std::string manifest = TestPod(Guaranteed(cpus, "256Mi")).Manifest();
    const Json answer =
        Timed(name, figures, [&] { return ToJson(Fit(model, estimator::ReadWorkloads(manifest)), {}); });
    return answer["replicas"].Integer();
  };
  const int64_t replicas = fit("fit, and count the replicas", 2);
  fit("explain a pod that does not fit", static_cast<unsigned>(snapshot.machine->Cpus().size() / kNumaNodes) + 1);
  return Json::Object()
      .Add("heapBytes", mallinfo2().uordblks - heap_before)
      .Add("milliseconds", std::move(figures))
      .Add("holders", snapshot.kubelet->holders.size())
      .Add("patchBytes", patch.size())
      .Add("replicas", replicas);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    std::cout << Measure(SourcesOf(ParseInteger<unsigned>(argc > 1 ? argv[1] : "1").value())).Dump() << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
