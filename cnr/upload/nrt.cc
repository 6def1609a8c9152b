#include "cnr/upload/nrt.h"

#include <endian.h>
#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>

#include "cnr/layout.h"
#include "cnr/upload/metadata.h"

namespace cnr {
namespace {

Json NameAndValue(std::string_view name, Json value) {
  return Json::Object().Add("name", name).Add("value", std::move(value));
}

std::string NrtZoneName(topology::NumaId id) { return fmt::format("node-{}", id); }

Json NrtResources(const Zone& zone) {
  const kube::ResourceList free = FreeIn(zone);
  return Json::ArrayOf(*zone.resources.capacity, [&](const auto& entry) {
    return Json::Object()
        .Add("name", entry.first)
        .Add("capacity", entry.second.ToString())
        .Add("allocatable", kube::AmountOf(*zone.resources.allocatable, entry.first).ToString())
        .Add("available", kube::AmountOf(free, entry.first).ToString());
  });
}

// Mirrors IsPodRelevantShared and IsPodRelevantDedicated in pkg/noderesourcetopology/podprovider/podprovider.go. A pod
// that is still Pending counts in neither, though the zones have what it holds.
std::set<kube::PodName> PodsThatThePluginCounts(const snapshot::Snapshot& snapshot, InformerMode mode) {
  std::set<kube::PodName> pods;
  for (const auto& pod : snapshot.pods) {
    if (pod->started && (!pod->finished || mode == InformerMode::kDedicated)) pods.insert({pod->name_space, pod->name});
  }
  return pods;
}

// scoreForEachNUMANode in the plugin's score.go indexes an array by NUMA id, under this policy alone.
bool WouldCrashThePlugin(const std::string& policy, const topology::Machine& machine) {
  const auto is_beyond = [&](const topology::NumaNode& node) { return Number(node.id) >= machine.numa_nodes.size(); };
  return policy == "single-numa-node" && std::ranges::any_of(machine.numa_nodes, is_beyond);
}

// Other writers' attributes stay. All else is ours.
Json NrtTargetOf(JsonView live, const Json& ours, Json owners) {
  Json attributes(ours["attributes"]);
  for (const JsonView attribute : live["attributes"].Items()) {
    const std::string name = attribute["name"].String();
    if (!name.starts_with("topologyManager") && !name.starts_with("nodeTopologyPods")) attributes.Push(Json(attribute));
  }
  return Json::Object()
      .Add("metadata", Json::Object().Add("ownerReferences", std::move(owners)))
      .Add("attributes", std::move(attributes))
      .Add("topologyPolicies", Json(ours["topologyPolicies"]))
      .Add("zones", Json(ours["zones"]));
}

Json NrtTarget(JsonView live, const DesiredObject& desired) {
  return NrtTargetOf(live, desired.object, OwnerReferences(live, desired));
}

bool NrtHasOurs(JsonView live) { return WeWrote(live, {"zones"}) && !live["zones"].Items().empty(); }

Json NrtWithdrawnTarget(JsonView live) {
  const Json nothing = Json::Object().Add("attributes", Json::Array()).Add("zones", Json::Array());
  return NrtTargetOf(live, nothing, Json(live["metadata"]["ownerReferences"]));
}

bool NrtHasOthers(JsonView live, JsonView withdrawn_target) {
  const JsonView metadata = live["metadata"];
  const auto parts = {metadata["labels"], metadata["annotations"], metadata["finalizers"],
                      withdrawn_target["attributes"]};
  return std::ranges::any_of(parts, [](JsonView part) { return !Json(part).Empty(); });
}

}  // namespace

const ObjectKind kNrtKind{.name = "NodeResourceTopology",
                          .resource = {.group = "topology.node.k8s.io",
                                       .version = "v1alpha2",
                                       .plural = "noderesourcetopologies",
                                       .how_to_install = "install the one that comes with scheduler-plugins"},
                          .target = NrtTarget,
                          .has_ours = NrtHasOurs,
                          .withdrawn_target = NrtWithdrawnTarget,
                          .has_others = NrtHasOthers};

// Mirrors Fingerprint.addHash, Sum and Sign in podfingerprint.go of k8stopologyawareschedwg/podfingerprint.
std::string PodFingerprint(const std::set<kube::PodName>& pods) {
  std::vector<uint64_t> hashes;
  hashes.reserve(pods.size());
  for (const auto& [name_space, name] : pods)
    hashes.push_back(XXH64(name.data(), name.size(), XXH64(name_space.data(), name_space.size(), 0)));
  std::ranges::sort(hashes);
  for (uint64_t& hash : hashes) hash = htole64(hash);
  return fmt::format("pfp0v001{:016x}", XXH64(hashes.data(), hashes.size() * sizeof(uint64_t), 0));
}

// The zones are as createNUMANodeList reads them, in pkg/noderesourcetopology/pluginhelpers.go of scheduler-plugins,
// and the attributes as pkg/noderesourcetopology/nodeconfig/topologymanager.go does.
Json NrtJson(const snapshot::Snapshot& snapshot, const Report& of_kubelet, InformerMode mode) {
  Json attributes = Json::Array();
  attributes.Push(NameAndValue("nodeTopologyPodsFingerprint", PodFingerprint(PodsThatThePluginCounts(snapshot, mode))));
  attributes.Push(NameAndValue("nodeTopologyPodsFingerprintMethod", "all"));
  Json policies;
  if (const auto& config = snapshot.kubelet_config) {
    const bool hidden = WouldCrashThePlugin(config->topology_policy, *snapshot.machine);
    attributes.Push(NameAndValue("topologyManagerPolicy", hidden ? "none" : config->topology_policy));
    if (hidden) attributes.Push(NameAndValue("topologyManagerActualPolicy", config->topology_policy));
    attributes.Push(NameAndValue("topologyManagerScope", config->topology_scope));
    if (const auto most = config->topology_options.find("max-allowable-numa-nodes");
        most != config->topology_options.end())
      attributes.Push(NameAndValue("topologyManagerMaxNUMANodes", most->second));
    policies = Json::ArrayOf(std::vector{hidden ? "None" : of_kubelet.topology_policy.value_or("None")});
  }
  Zones zones = of_kubelet.zones;
  const auto zone_json = [&](const topology::NumaNode& node) {
    return Json::Object()
        .Add("name", NrtZoneName(node.id))
        .Add("type", "Node")
        .AddIfAny("costs", Json::ArrayOf(node.distances,
                                         [](const auto& to) { return NameAndValue(NrtZoneName(to.first), to.second); }))
        .Add("resources", NrtResources(NumaZone(zones, *snapshot.machine, node)));
  };
  return Json::Object()
      .Add("apiVersion", fmt::format("{}/{}", kNrtKind.resource.group, kNrtKind.resource.version))
      .Add("kind", kNrtKind.name)
      .Add("metadata", Json::Object().Add("name", snapshot.node_name))
      .Add("attributes", std::move(attributes))
      .AddIfAny("topologyPolicies", std::move(policies))
      .Add("zones", Json::ArrayOf(snapshot.machine->numa_nodes, zone_json));
}

}  // namespace cnr
