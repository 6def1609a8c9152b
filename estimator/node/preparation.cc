#include "estimator/node/preparation.h"

#include <utility>

#include "base/error.h"
#include "base/format/json.h"
#include "cnr/report_json.h"
#include "cnr/taints.h"
#include "estimator/node/empty_node.h"

namespace estimator {
namespace {

#if defined(__aarch64__)
constexpr const char* kArchitecture = "arm64";
#elif defined(__x86_64__)
constexpr const char* kArchitecture = "amd64";
#else
constexpr const char* kArchitecture = "unknown";
#endif

snapshot::Snapshot WithAssumedKubelet(const snapshot::Snapshot& observed) {
  NodeSpec spec{.name = observed.node_name, .machine = *observed.machine};
  spec.config = {.topology_policy = "single-numa-node", .static_cpus = true, .static_memory = true, .confirmed = true};
  spec.labels[kube::kArchLabel] = kArchitecture;
  snapshot::Snapshot assumed = EmptyNode(std::move(spec));
  assumed.imagined = false;
  assumed.taken = observed.taken;
  assumed.assumptions = {
      "there is no kubelet, so this assumes an empty node with nothing reserved, static CPU and memory "
      "managers, and the single-numa-node policy"};
  return assumed;
}

}  // namespace

snapshot::Snapshot PrepareForJudging(snapshot::Snapshot observed) {
  if (const Problem problem = WhyIncomplete(observed); !problem.empty())
    FailUnavailable(problem.Within("the node's state is unknown"));
  if (observed.kubelet_presence == snapshot::KubeletPresence::kIgnored)
    FailUnavailable("the node's state is unknown: the kubelet reporter is switched off");
  if (observed.HasKubelet()) return observed;
  return WithAssumedKubelet(observed);
}

void AddCnr(JsonView object, snapshot::Snapshot& snapshot) {
  if (!snapshot.cnr) snapshot.cnr.emplace();
  for (const JsonView taint : object["spec"]["taints"].Items()) {
    const cnr::TaintId id = cnr::InTodaysForm(cnr::ReadTaintId(taint));
    snapshot.cnr->taints.try_emplace({.key = id.key, .qos_level = id.qos_level, .effect = id.effect},
                                     taint["value"].String());
  }
  for (const auto& [resource, amount] : object["status"]["resources"]["allocatable"].Members()) {
    if (resource == kube::kReclaimedCpu || resource == kube::kReclaimedMemory)
      snapshot.cnr->reclaimed.emplace(resource, kube::ReadQuantity(amount));
  }
}

}  // namespace estimator
