#include "estimator/node/caveats.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace estimator {
namespace {

constexpr int kOldestMinor = 32;
constexpr int kNewestMinor = 34;

void AddUnmodelled(const snapshot::Snapshot& snapshot, std::vector<std::string>& caveats) {
  const kube::KubeletConfig& config = *snapshot.kubelet_config;
  const auto unmodelled = [&](const char* kind, const std::string& name) {
    caveats.push_back(fmt::format("the kubelet's {} {} is not modelled, and is taken to be off", kind, name));
  };
  const auto check = [&](const char* kind, const StringMap& options, std::initializer_list<std::string_view> modelled) {
    for (const auto& [name, value] : options) {
      if (std::ranges::count(modelled, name) == 0 && value != "false") unmodelled(kind, name);
    }
  };
  const int minor = MinorVersion(snapshot).value_or(kNewestMinor);
  // Before it was beta, alignment by cache rounded differently.
  check("CPU manager option", config.cpu_options,
        {"full-pcpus-only", "strict-cpu-reservation", "distribute-cpus-across-numa",
         minor >= 34 ? "prefer-align-cpus-by-uncorecache" : ""});
  check("topology manager option", config.topology_options, {"prefer-closest-numa-nodes", "max-allowable-numa-nodes"});
  if (kube::IsOn(config.feature_gates, "PodLevelResourceManagers"))
    unmodelled("feature gate", "PodLevelResourceManagers");
  if (const std::string& policy = config.topology_policy; std::ranges::count(kube::kTopologyPolicies, policy) == 0)
    unmodelled("topology policy", policy);
  if (snapshot.node && !snapshot.node->kubelet_version.empty() &&
      (!MinorVersion(snapshot) || minor < kOldestMinor || minor > kNewestMinor)) {
    caveats.push_back(fmt::format("kubelet {} is not modelled: the model is checked against 1.{} to 1.{}",
                                  snapshot.node->kubelet_version, kOldestMinor, kNewestMinor));
  }
  const auto option = config.topology_options.find("max-allowable-numa-nodes");
  const size_t allowed =
      ParseInteger<size_t>(option == config.topology_options.end() ? "" : option->second).value_or(8);
  if (const size_t nodes = snapshot.machine->numa_nodes.size(); config.topology_policy != "none" && nodes > allowed) {
    caveats.push_back(
        fmt::format("a kubelet with a topology policy does not start on {} NUMA nodes: max-allowable-numa-nodes is {}",
                    nodes, allowed));
  }
}

}  // namespace

std::optional<int> MinorVersion(const snapshot::Snapshot& snapshot) {
  if (!snapshot.node) return std::nullopt;
  const auto parts = Split(snapshot.node->kubelet_version, '.');
  return parts.size() >= 2 && (parts[0] == "v1" || parts[0] == "1") ? ParseInteger<int>(parts[1]) : std::nullopt;
}

std::vector<std::string> CaveatsOf(const snapshot::Snapshot& snapshot) {
  std::vector<std::string> caveats = snapshot.assumptions;
  for (const auto& [source, health] : snapshot.sources) {
    if (health.error.empty()) continue;
    caveats.push_back(fmt::format("the state is stale: {} was last read at {}: {}", NameOf(source),
                                  FormatTime(health.last_success.value_or(snapshot.taken)), health.error.Text()));
  }
  if (!snapshot.kubelet_config->confirmed)
    caveats.emplace_back("the kubelet's configuration is from its files, which its flags may overrule");
  if (!snapshot.node) {
    caveats.emplace_back(
        "without cluster credentials, the node's labels and taints and the requests of unpinned pods are unknown");
  }
  if (!snapshot.machine->Cpus().Includes(snapshot.kubelet->allocatable_cpus)) {
    caveats.emplace_back("CPUs have gone offline since the kubelet started, and it may still hand them out");
  }
  if (std::ranges::any_of(snapshot.pods, [](const auto& pod) { return pod->unread_terms && !pod->finished; })) {
    caveats.emplace_back("a pod on the node has affinity terms or tolerations of a kind that is not modelled");
  }
  if (std::string hidden = snapshot::PinnedElsewhere(snapshot); !hidden.empty()) caveats.push_back(std::move(hidden));
  AddUnmodelled(snapshot, caveats);
  return caveats;
}

}  // namespace estimator
