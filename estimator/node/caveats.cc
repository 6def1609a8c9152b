#include "estimator/node/caveats.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "kube/kubelet/features.h"

namespace estimator {
namespace {

using Caveats = std::vector<Caveat>;

constexpr size_t kNumaNodesAllowedByDefault = 8;

void AddStaleSources(const snapshot::Snapshot& snapshot, Caveats& caveats) {
  for (const auto& [source, health] : snapshot.sources) {
    if (health.error.empty()) continue;
    caveats.push_back({CaveatCode::kStateStale,
                       fmt::format("the state is stale: {} was last read at {}: {}", snapshot::NameOf(source),
                                   FormatTime(health.last_success.value_or(snapshot.taken)), health.error.Text())});
  }
}

void AddWhatCannotBeSeen(const snapshot::Snapshot& snapshot, Caveats& caveats) {
  if (!snapshot.kubelet_config->confirmed) {
    caveats.push_back({CaveatCode::kConfigUnconfirmed,
                       "the kubelet's configuration is from its files, which its flags may overrule"});
  }
  if (!snapshot.node) {
    caveats.push_back({CaveatCode::kClusterUnknown,
                       fmt::format("without cluster credentials, the node's labels and taints and the requests of "
                                   "unpinned pods are unknown, and the kubelet is taken to be 1.{}",
                                   kube::kUnstatedMinor)});
  }
  if (!snapshot.machine->Cpus().Includes(snapshot.kubelet->allocatable_cpus)) {
    caveats.push_back(
        {CaveatCode::kCpusOffline, "CPUs have gone offline since the kubelet started, and it may still hand them out"});
  }
  if (std::ranges::any_of(snapshot.pods, [](const auto& pod) { return pod->unread_terms && !pod->finished; })) {
    caveats.push_back({CaveatCode::kPodTermsUnread,
                       "a pod on the node has affinity terms or tolerations of a kind that is not modelled"});
  }
  if (std::string text = snapshot::PinnedElsewhere(snapshot); !text.empty())
    caveats.push_back({CaveatCode::kPinnedElsewhere, std::move(text)});
}

// The kubelet writes its Node only every ten seconds.
void AddWhereTheNodeIsBehind(const snapshot::Snapshot& snapshot, Caveats& caveats) {
  if (!snapshot.node) return;
  std::map<std::string_view, int64_t> healthy;
  for (const auto& [device, nodes] : snapshot.kubelet->healthy_devices) ++healthy[device.resource];
  for (const auto& [resource, count] : healthy) {
    const int64_t stated = kube::AmountOf(snapshot.node->allocatable, resource).Value();
    if (stated >= count) continue;
    caveats.push_back({CaveatCode::kNodeBehind, fmt::format("the kubelet has {} of {}, but its Node still says {}, and "
                                                            "the scheduler goes by that for a few seconds more",
                                                            count, resource, stated)});
  }
}

bool IsModelledCpuOption(std::string_view name, const kube::KubeletFeatures& features) {
  if (name == "prefer-align-cpus-by-uncorecache") return features.beta_cache_alignment;
  return name == "full-pcpus-only" || name == "strict-cpu-reservation" || name == "distribute-cpus-across-numa" ||
         name == "distribute-cpus-across-cores" || name == "align-by-socket";
}

bool IsModelledTopologyOption(std::string_view name) {
  return name == "prefer-closest-numa-nodes" || name == "max-allowable-numa-nodes";
}

void AddUnmodelledSettings(const kube::KubeletConfig& config, const kube::KubeletFeatures& features, Caveats& caveats) {
  const auto add = [&](std::string_view kind, std::string_view name) {
    caveats.push_back({CaveatCode::kSettingNotModelled,
                       fmt::format("the kubelet's {} {} is not modelled, and is taken to be off", kind, name)});
  };
  for (const auto& [name, value] : config.cpu_options) {
    if (value != "false" && !IsModelledCpuOption(name, features)) add("CPU manager option", name);
  }
  for (const auto& [name, value] : config.topology_options) {
    if (value != "false" && !IsModelledTopologyOption(name)) add("topology manager option", name);
  }
  // It has the scheduler charge a claim's CPUs and memory to the node.
  if (kube::IsOn(config.feature_gates, "DRANodeAllocatableResources"))
    add("feature gate", "DRANodeAllocatableResources");
  if (std::ranges::count(kube::kTopologyPolicies, config.topology_policy) == 0)
    add("topology policy", config.topology_policy);
}

size_t NumaNodesAllowed(const kube::KubeletConfig& config) {
  const auto option = config.topology_options.find("max-allowable-numa-nodes");
  if (option == config.topology_options.end()) return kNumaNodesAllowedByDefault;
  return ParseInteger<size_t>(option->second).value_or(kNumaNodesAllowedByDefault);
}

void AddWhatIsBeyondTheModel(const snapshot::Snapshot& snapshot, Caveats& caveats) {
  const kube::KubeletConfig& config = *snapshot.kubelet_config;
  const kube::KubeletFeatures features = snapshot::FeaturesOf(snapshot);
  AddUnmodelledSettings(config, features, caveats);
  if (std::string doubt = kube::DoubtAboutVersion(snapshot.node ? snapshot.node->kubelet_version : "");
      !doubt.empty()) {
    const bool modelled = features.release == kube::KubeletFeatures::Release::kFromSourceAlone;
    caveats.push_back({modelled ? CaveatCode::kVersionNotRun : CaveatCode::kVersionNotModelled, std::move(doubt)});
  }
  if (std::string doubt = kube::DoubtAboutStateFiles(*snapshot.kubelet); !doubt.empty())
    caveats.push_back({CaveatCode::kStateFilesNewer, std::move(doubt)});
  const size_t nodes = snapshot.machine->numa_nodes.size();
  const size_t allowed = NumaNodesAllowed(config);
  if (config.topology_policy != "none" && nodes > allowed) {
    caveats.push_back(
        {CaveatCode::kTooManyNumaNodes,
         fmt::format("a kubelet with a topology policy does not start on {} NUMA nodes: max-allowable-numa-nodes is {}",
                     nodes, allowed)});
  }
}

}  // namespace

std::string_view NameOf(CaveatCode code) {
  switch (code) {
    case CaveatCode::kAssumed: return "Assumed";
    case CaveatCode::kStateStale: return "StateStale";
    case CaveatCode::kConfigUnconfirmed: return "ConfigUnconfirmed";
    case CaveatCode::kClusterUnknown: return "ClusterUnknown";
    case CaveatCode::kCpusOffline: return "CpusOffline";
    case CaveatCode::kPodTermsUnread: return "PodTermsUnread";
    case CaveatCode::kPinnedElsewhere: return "PinnedElsewhere";
    case CaveatCode::kSettingNotModelled: return "SettingNotModelled";
    case CaveatCode::kVersionNotModelled: return "VersionNotModelled";
    case CaveatCode::kTooManyNumaNodes: return "TooManyNumaNodes";
    case CaveatCode::kPodLeftOut: return "PodLeftOut";
    case CaveatCode::kSearchCutShort: return "SearchCutShort";
    case CaveatCode::kDevicesGuessed: return "DevicesGuessed";
    case CaveatCode::kPackingCutShort: return "PackingCutShort";
    case CaveatCode::kVersionNotRun: return "VersionNotRun";
    case CaveatCode::kStateFilesNewer: return "StateFilesNewer";
    case CaveatCode::kNodeBehind: return "NodeBehind";
    case CaveatCode::kDraUnknown: return "DraUnknown";
    case CaveatCode::kUploadBehind: return "UploadBehind";
    case CaveatCode::kNodeUnknown: return "NodeUnknown";
    case CaveatCode::kFarAboveBound: return "FarAboveBound";
    case CaveatCode::kNotCounted: return "NotCounted";
  }
  FailInternal("a caveat has no code");
}

Caveat SearchCutShort() {
  return {CaveatCode::kSearchCutShort,
          "the search among NUMA nodes was cut short, so the kubelet may decide otherwise"};
}

Caveat DevicesGuessed() {
  return {CaveatCode::kDevicesGuessed,
          "the kubelet picks at random among devices on different NUMA nodes, and its pick may change this answer"};
}

Caveat DraUnknown() {
  return {CaveatCode::kDraUnknown,
          "the node's ResourceSlices are unknown, so a resource that it lacks is taken to come from DRA; if it has no "
          "DRA devices, the pod does not fit"};
}

Caveat UploadBehind() {
  return {CaveatCode::kUploadBehind,
          "the node's CNR does not list its newest pods yet, so what they hold was simulated; if that lasts, check the "
          "node's agent"};
}

void AddCaveat(Caveat caveat, std::vector<Caveat>& caveats) {
  if (std::ranges::count(caveats, caveat) == 0) caveats.push_back(std::move(caveat));
}

std::vector<std::string> TextsOf(const std::vector<Caveat>& caveats) {
  std::vector<std::string> texts;
  texts.reserve(caveats.size());
  for (const Caveat& caveat : caveats) texts.push_back(caveat.text);
  return texts;
}

std::vector<Caveat> CaveatsOf(const snapshot::Snapshot& snapshot) {
  Caveats caveats;
  caveats.reserve(snapshot.assumptions.size());
  for (const std::string& assumption : snapshot.assumptions) caveats.push_back({CaveatCode::kAssumed, assumption});
  AddStaleSources(snapshot, caveats);
  AddWhatCannotBeSeen(snapshot, caveats);
  AddWhereTheNodeIsBehind(snapshot, caveats);
  AddWhatIsBeyondTheModel(snapshot, caveats);
  return caveats;
}

}  // namespace estimator
