#include "estimator/node/description.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "cnr/report_json.h"
#include "cnr/taints.h"
#include "estimator/node/empty_node.h"
#include "kube/objects/pod_json.h"
#include "snapshot/format/machine_json.h"
#include "snapshot/format/pod_writer.h"
#include "snapshot/format/state_json.h"

namespace estimator {
namespace {

#if defined(__aarch64__)
constexpr const char* kArchitecture = "arm64";
#elif defined(__x86_64__)
constexpr const char* kArchitecture = "amd64";
#else
constexpr const char* kArchitecture = "unknown";
#endif

Json SourceJson(const snapshot::SourceHealth& one) {
  return Json::Object()
      .Add("name", NameOf(one.source))
      .AddIfAny("error", one.health.error.Text())
      .AddIfAny("lastSuccess", one.health.last_success ? FormatTime(*one.health.last_success) : "");
}

snapshot::SourceHealth ReadSource(JsonView json) {
  Health health{.error = {json["error"].String()}};
  if (json["lastSuccess"].Exists()) health.last_success = json["lastSuccess"].ParseWith(ParseTime);
  return {json["name"].ParseWith(snapshot::ParseSource), std::move(health)};
}

}  // namespace

std::optional<WallTime> ReadAt(const NodeDescription& description) {
  if (description.imagined) return std::nullopt;
  WallTime oldest = description.snapshot.taken;
  // A watch that works is current however long it has been quiet.
  for (const auto& [source, health] : description.snapshot.sources) {
    if (health.last_success && (!health.error.empty() || source == snapshot::Source::kKubelet))
      oldest = std::min(oldest, *health.last_success);
  }
  return oldest;
}

void AddCnr(JsonView cnr, NodeDescription& description) {
  description.cnr_known = true;
  for (const JsonView taint : cnr["spec"]["taints"].Items()) {
    description.taints.emplace(cnr::InTodaysForm(cnr::ReadTaintId(taint)), taint["value"].String());
  }
  for (const auto& [resource, amount] : cnr["status"]["resources"]["allocatable"].Members()) {
    if (resource == kube::kReclaimedCpu || resource == kube::kReclaimedMemory)
      description.reclaimed.emplace(resource, kube::ReadQuantity(amount));
  }
}

NodeDescription Describe(snapshot::Snapshot snapshot) {
  if (const Problem problem = WhyIncomplete(snapshot); !problem.empty())
    FailUnavailable(problem.Within("the node's state is unknown"));
  if (snapshot.has_kubelet) return {.snapshot = std::move(snapshot)};
  if (snapshot.kubelet_ignored) FailUnavailable("the node's state is unknown: the kubelet reporter is switched off");
  NodeDescription description = EmptyNode(
      {.name = snapshot.node_name,
       .machine = *snapshot.machine,
       .config = {.topology_policy = "single-numa-node", .static_cpus = true, .static_memory = true, .confirmed = true},
       .labels = {{kube::kArchLabel, kArchitecture}}});
  description.imagined = false;
  description.snapshot.taken = snapshot.taken;
  description.assumptions = {
      "there is no kubelet, so this assumes an empty node with nothing reserved, static CPU and memory "
      "managers, and the single-numa-node policy"};
  return description;
}

Json ToJson(const NodeDescription& description) {
  const snapshot::Snapshot& snapshot = description.snapshot;
  Json json = Json::Object()
                  .Add("kind", "NodeSnapshot")
                  .Add("version", 1)
                  .Add("nodeName", snapshot.node_name)
                  .Add("taken", FormatTime(snapshot.taken))
                  .AddIfAny("assumptions", Json::ArrayOf(description.assumptions))
                  .Add("sources", Json::ArrayOf(snapshot.sources, SourceJson))
                  .Add("machine", snapshot::ToJson(*snapshot.machine));
  if (snapshot.kubelet_config) {
    json.Add("kubeletConfig", kube::ToJson(*snapshot.kubelet_config))
        .Add("kubeletConfigConfirmed", snapshot.kubelet_config->confirmed);
  }
  json.Add("kubelet", snapshot::ToJson(*snapshot.kubelet));
  if (snapshot.node) json.Add("node", kube::ToJson(*snapshot.node));
  if (description.cnr_known) {
    const Json cnr = cnr::ToJson({.taints = description.taints, .resources = {.allocatable = description.reclaimed}},
                                 snapshot.node_name);
    json.Add("cnr", Json::Object()
                        .Add("spec", Json(cnr["spec"]))
                        .Add("status", Json::Object().Add("resources", Json(cnr["status"]["resources"]))));
  }
  Json pods = Json::Array();
  for (const auto& pod : snapshot.pods) {
    if (!pod->finished) pods.Push(snapshot::ToJson(*pod));
  }
  return std::move(json.Add("pods", std::move(pods)));
}

NodeDescription ReadSnapshot(JsonView json) {
  if (json["kind"].String() != "NodeSnapshot") json["kind"].Reject("must be NodeSnapshot");
  if (json["version"].Required().Integer() != 1) json["version"].Reject("this release reads version 1 only");
  json.RejectUnknownKeys({"kind", "version", "nodeName", "taken", "assumptions", "sources", "machine", "kubeletConfig",
                          "kubeletConfigConfirmed", "kubelet", "node", "cnr", "pods"});
  NodeDescription description{.assumptions = json["assumptions"].Strings()};
  snapshot::Snapshot& snapshot = description.snapshot;
  snapshot.node_name = json["nodeName"].Required().String();
  snapshot.taken = json["taken"].Required().ParseWith(ParseTime);
  snapshot.sources = json["sources"].Map(ReadSource);
  snapshot.machine = std::make_shared<const topology::Machine>(snapshot::ReadMachine(json["machine"]));
  snapshot.has_kubelet = true;
  snapshot.kubelet = std::make_shared<const kube::KubeletState>(snapshot::ReadKubeletState(json["kubelet"].Required()));
  kube::CheckKubeletConfig(json["kubeletConfig"].Required());
  snapshot.kubelet_config = kube::ReadKubeletConfig(json["kubeletConfig"]);
  if (snapshot.kubelet_config->static_cpus != snapshot.kubelet->static_cpus ||
      snapshot.kubelet_config->static_memory != snapshot.kubelet->static_memory) {
    json["kubeletConfig"].Reject(
        "a snapshot's CPU and memory managers cannot be switched, since its pods hold what they gave");
  }
  snapshot.kubelet_config->confirmed = json["kubeletConfigConfirmed"].Bool();
  if (json["node"].Exists()) snapshot.node = kube::ReadNode(json["node"]);
  if (json["cnr"].Exists()) AddCnr(json["cnr"], description);
  snapshot.pods =
      json["pods"].Required().Map([](JsonView pod) { return std::make_shared<const kube::Pod>(kube::ReadPod(pod)); });
  return description;
}

}  // namespace estimator
