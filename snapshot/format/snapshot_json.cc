#include "snapshot/format/snapshot_json.h"

#include <memory>
#include <utility>

#include "base/format/json.h"
#include "snapshot/format/machine_json.h"
#include "snapshot/format/node_writer.h"
#include "snapshot/format/pod_writer.h"
#include "snapshot/format/state_json.h"

namespace snapshot {
namespace {

constexpr const char* kSnapshotKind = "NodeSnapshot";
constexpr int kSnapshotVersion = 1;
// These stand in the node, where release 0.1.0 passes over what it does not know.
constexpr const char* kDraDrivers = "draDrivers";
constexpr const char* kHoldersMayLag = "holdersMayLag";

Json SourceJson(const SourceHealth& one) {
  return Json::Object()
      .Add("name", NameOf(one.source))
      .AddIfAny("error", one.health.error.Text())
      .AddIfAny("lastSuccess", one.health.last_success ? FormatTime(*one.health.last_success) : "");
}

// The file has an error's cause and fix as one text, which is only ever shown again.
SourceHealth ReadSource(JsonView json) {
  Health health;
  health.error.cause = json["error"].String();
  if (json["lastSuccess"].Exists()) health.last_success = json["lastSuccess"].ParseWith(ParseTime);
  return {json["name"].ParseWith(ParseSource), std::move(health)};
}

// In the form of a CustomNodeResource.
Json CnrJson(const CnrFacts& facts) {
  Json taints = Json::Array();
  for (const auto& [id, value] : facts.taints) {
    taints.Push(kube::ToJson(kube::Taint{.key = id.key, .value = value, .effect = id.effect})
                    .AddIfAny("qosLevel", id.qos_level));
  }
  Json resources = Json::Object().Add("allocatable", kube::ToJson(facts.reclaimed));
  return Json::Object()
      .Add("spec", Json::Object().AddIfAny("taints", std::move(taints)))
      .Add("status", Json::Object().Add("resources", std::move(resources)));
}

CnrFacts ReadCnrFacts(JsonView json) {
  CnrFacts facts;
  for (const JsonView taint : json["spec"]["taints"].Items()) {
    const CnrFacts::TaintId id{
        .key = taint["key"].String(), .qos_level = taint["qosLevel"].String(), .effect = taint["effect"].String()};
    facts.taints.try_emplace(id, taint["value"].String());
  }
  facts.reclaimed = kube::ReadResourceList(json["status"]["resources"]["allocatable"]);
  return facts;
}

Json UnfinishedPodsJson(const Snapshot& snapshot) {
  Json list = Json::Array();
  for (const auto& pod : snapshot.pods) {
    if (!pod->finished) list.Push(ToJson(*pod, /*may_be_simulated=*/snapshot.holders_may_lag));
  }
  return list;
}

// People edit this part to try another policy, so it is checked as strictly as a template's.
kube::KubeletConfig ReadSavedConfig(JsonView json, const kube::KubeletState& state) {
  kube::CheckKubeletConfig(json.Required());
  kube::KubeletConfig config = kube::ReadKubeletConfig(json);
  if (config.static_cpus != state.static_cpus || config.static_memory != state.static_memory)
    json.Reject("a snapshot's CPU and memory managers cannot be switched, since its pods hold what they gave");
  return config;
}

}  // namespace

Json ToJson(const Snapshot& snapshot) {
  Json json = Json::Object()
                  .Add("kind", kSnapshotKind)
                  .Add("version", kSnapshotVersion)
                  .Add("nodeName", snapshot.node_name)
                  .Add("taken", FormatTime(snapshot.taken))
                  .AddIfAny("assumptions", Json::ArrayOf(snapshot.assumptions))
                  .Add("sources", Json::ArrayOf(snapshot.sources, SourceJson))
                  .Add("machine", ToJson(*snapshot.machine));
  if (snapshot.kubelet_config) {
    json.Add("kubeletConfig", kube::ToJson(*snapshot.kubelet_config))
        .Add("kubeletConfigConfirmed", snapshot.kubelet_config->confirmed);
  }
  json.Add("kubelet", ToJson(*snapshot.kubelet));
  if (snapshot.node) {
    Json node = ToJson(*snapshot.node);
    if (snapshot.dra_drivers) node.Add(kDraDrivers, Json::ArrayOf(*snapshot.dra_drivers));
    if (snapshot.holders_may_lag) node.Add(kHoldersMayLag, true);
    json.Add("node", std::move(node));
  }
  if (snapshot.cnr) json.Add("cnr", CnrJson(*snapshot.cnr));
  json.Add("pods", UnfinishedPodsJson(snapshot));
  return json;
}

Snapshot ReadSnapshot(JsonView json) {
  if (json["kind"].String() != kSnapshotKind) json["kind"].Reject("must be NodeSnapshot");
  if (json["version"].Required().Integer() != kSnapshotVersion)
    json["version"].Reject("this release reads version 1 only");
  json.RejectUnknownKeys({"kind", "version", "nodeName", "taken", "assumptions", "sources", "machine", "kubeletConfig",
                          "kubeletConfigConfirmed", "kubelet", "node", "cnr", "pods"});
  Snapshot snapshot;
  snapshot.assumptions = json["assumptions"].Strings();
  snapshot.node_name = json["nodeName"].Required().String();
  snapshot.taken = json["taken"].Required().ParseWith(ParseTime);
  snapshot.sources = json["sources"].Map(ReadSource);
  snapshot.machine = std::make_shared<const topology::Machine>(ReadMachine(json["machine"]));
  snapshot.kubelet_presence = KubeletPresence::kPresent;
  snapshot.kubelet = std::make_shared<const kube::KubeletState>(ReadKubeletState(json["kubelet"].Required()));
  snapshot.kubelet_config = ReadSavedConfig(json["kubeletConfig"], *snapshot.kubelet);
  snapshot.kubelet_config->confirmed = json["kubeletConfigConfirmed"].Bool();
  if (json["node"].Exists()) snapshot.node = kube::ReadNode(json["node"]);
  if (json["node"][kDraDrivers].Exists()) snapshot.dra_drivers = json["node"][kDraDrivers].Strings();
  snapshot.holders_may_lag = json["node"][kHoldersMayLag].Bool();
  if (json["cnr"].Exists()) snapshot.cnr = ReadCnrFacts(json["cnr"]);
  for (const JsonView pod : json["pods"].Required().Items())
    snapshot.pods.push_back(std::make_shared<const kube::Pod>(ReadSavedPod(pod)));
  return snapshot;
}

}  // namespace snapshot
