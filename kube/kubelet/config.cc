#include "kube/kubelet/config.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/format/json.h"
#include "base/text.h"

namespace kube {
namespace {

// Nothing if the threshold is a quantity. The kubelet computes in single precision, and so must we.
std::optional<float> ParsePercentage(std::string_view threshold) {
  if (!threshold.ends_with('%')) return std::nullopt;
  float percent = 0;
  const char* const end = &threshold.back();
  const auto [stop, error] = std::from_chars(std::to_address(threshold.begin()), end, percent);
  if (error != std::errc() || stop != end || std::isnan(percent) || percent < 0 || percent > 100) {
    Fail("\"{}\" is not a percentage", Excerpt(threshold));
  }
  return percent / 100;
}

Quantity ThresholdOf(std::string_view threshold, const Quantity& capacity) {
  const auto fraction = ParsePercentage(threshold);
  if (!fraction) return Quantity::Parse(threshold);
  if (threshold == "100%") return {};  // The kubelet's way to switch a signal off.
  return Quantity::Bytes(static_cast<int64_t>(static_cast<double>(capacity.Value()) * static_cast<double>(*fraction)));
}

// Naming any signal drops the defaults of the others, unless they are merged.
// Mirrors loadConfigFile in cmd/kubelet/app/server.go.
StringMap ReadEvictionHard(JsonView config) {
  StringMap thresholds;
  if (!config["evictionHard"].Exists() || config["mergeDefaultEvictionSettings"].Bool()) {
    thresholds = {{"memory.available", "100Mi"}, {"nodefs.available", "10%"}};
  }
  for (const auto& [signal, threshold] : config["evictionHard"].Members()) {
    const Quantity amount = threshold.ParseWith([](std::string_view text) { return ThresholdOf(text, {}); });
    if (amount < Quantity()) threshold.Reject("must not be negative");
    thresholds[std::string(signal)] = threshold.Scalar();
  }
  return thresholds;
}

ResourceList ReadReservation(JsonView json) {
  for (const auto& [resource, amount] : json.Members()) {
    if (ReadQuantity(amount) < Quantity()) amount.Reject("must not be negative");
  }
  return ReadResourceList(json);
}

std::string NonEmpty(JsonView json, const std::string& fallback) {
  return json.String().empty() ? fallback : json.String();
}

// The kubelet wants its options quoted, and people forget to.
StringMap ReadSwitches(JsonView json) {
  StringMap switches;
  for (const auto& [name, value] : json.Members())
    switches[std::string(name)] = value.IsString() ? value.String() : value.Dump();
  return switches;
}

}  // namespace

// The defaults mirror SetDefaults_KubeletConfiguration in pkg/kubelet/apis/config/v1beta1/defaults.go.
KubeletConfig ReadKubeletConfig(JsonView json) {
  KubeletConfig config;
  config.topology_policy = NonEmpty(json["topologyManagerPolicy"], config.topology_policy);
  config.topology_scope = NonEmpty(json["topologyManagerScope"], config.topology_scope);
  config.topology_options = ReadSwitches(json["topologyManagerPolicyOptions"]);
  config.static_cpus = json["cpuManagerPolicy"].String() == "static";
  config.static_memory = json["memoryManagerPolicy"].String() == "Static";
  config.cpu_options = ReadSwitches(json["cpuManagerPolicyOptions"]);
  config.feature_gates = ReadSwitches(json["featureGates"]);
  config.unsafe_sysctls = json["allowedUnsafeSysctls"].Strings();
  if (const int64_t most = json["maxPods"].Between(0, 100'000); most > 0) config.max_pods = most;
  config.pods_per_core = json["podsPerCore"].Between(0, 100'000);
  for (const JsonView node : json["reservedMemory"].Items()) {
    config.reserved_memory[static_cast<topology::NumaId>(node["numaNode"].Between(0, UINT16_MAX))] =
        ReadReservation(node["limits"]);
  }
  config.reserved_cpus = json["reservedSystemCPUs"].ParseWith(topology::CpuSet::Parse);
  config.kube_reserved = ReadReservation(json["kubeReserved"]);
  config.system_reserved = ReadReservation(json["systemReserved"]);
  config.eviction_hard = ReadEvictionHard(json);
  return config;
}

Json ToJson(const KubeletConfig& config) {
  Json json = Json::Object()
                  .Add("topologyManagerPolicy", config.topology_policy)
                  .Add("topologyManagerScope", config.topology_scope)
                  .AddIfAny("topologyManagerPolicyOptions", Json::ObjectOf(config.topology_options))
                  .Add("cpuManagerPolicy", config.static_cpus ? "static" : "none")
                  .AddIfAny("cpuManagerPolicyOptions", Json::ObjectOf(config.cpu_options))
                  .Add("memoryManagerPolicy", config.static_memory ? "Static" : "None")
                  .AddIfAny("featureGates",
                            Json::ObjectOf(config.feature_gates, [](const std::string& on) { return on == "true"; }))
                  .AddIfAny("allowedUnsafeSysctls", Json::ArrayOf(config.unsafe_sysctls))
                  .Add("maxPods", config.max_pods)
                  .AddIfAny("podsPerCore", config.pods_per_core > 0 ? Json(config.pods_per_core) : Json())
                  .AddIfAny("reservedSystemCPUs", config.reserved_cpus.ToString())
                  .AddIfAny("kubeReserved", ToJson(config.kube_reserved))
                  .AddIfAny("systemReserved", ToJson(config.system_reserved))
                  .Add("evictionHard", Json::ObjectOf(config.eviction_hard));
  json.AddIfAny("reservedMemory", Json::ArrayOf(config.reserved_memory, [](const auto& node) {
                  return Json::Object().Add("numaNode", Number(node.first)).Add("limits", ToJson(node.second));
                }));
  return json;
}

void CheckKubeletConfig(JsonView json) {
  json.RejectUnknownKeys({"topologyManagerPolicy", "topologyManagerScope", "topologyManagerPolicyOptions",
                          "cpuManagerPolicy", "cpuManagerPolicyOptions", "memoryManagerPolicy", "featureGates",
                          "allowedUnsafeSysctls", "maxPods", "podsPerCore", "reservedSystemCPUs", "kubeReserved",
                          "systemReserved", "reservedMemory", "evictionHard", "mergeDefaultEvictionSettings"});
  CheckKubeletPolicies(json);
  ReadKubeletConfig(json);
}

void CheckKubeletPolicies(JsonView json) {
  json["topologyManagerPolicy"].OneOf(
      {kTopologyPolicies[0], kTopologyPolicies[1], kTopologyPolicies[2], kTopologyPolicies[3]});
  json["topologyManagerScope"].OneOf({"container", "pod"});
  json["cpuManagerPolicy"].OneOf({"none", "static"});
  json["memoryManagerPolicy"].OneOf({"None", "Static"});
}

void CheckKubeletOverrides(JsonView json) {
  CheckKubeletConfig(json);
  for (const char* key : {"cpuManagerPolicy", "memoryManagerPolicy", "reservedMemory"}) {
    if (json[key].Exists()) json[key].Reject("unknown key here, since the kubelet's state files say this");
  }
}

bool IsOn(const StringMap& switches, std::string_view name) {
  static const std::set<std::string> spellings = {"true", "True", "TRUE", "t", "T", "1"};
  const auto found = switches.find(name);
  return found != switches.end() && spellings.contains(found->second);
}

bool SetsReservations(JsonView json) {
  return json["reservedSystemCPUs"].Exists() || json["kubeReserved"].Exists() || json["systemReserved"].Exists() ||
         json["evictionHard"].Exists();
}

Quantity Withheld(const KubeletConfig& config, std::string_view resource, const Quantity& capacity) {
  if (resource == kCpu && !config.reserved_cpus.empty()) return Quantity::Count(std::ssize(config.reserved_cpus));
  Quantity withheld = AmountOf(config.kube_reserved, resource) + AmountOf(config.system_reserved, resource);
  for (const auto& [signal, threshold] : config.eviction_hard) {
    if ((signal == "memory.available" && resource == kMemory) ||
        (signal == "nodefs.available" && resource == kStorage)) {
      withheld += ThresholdOf(threshold, capacity);
    }
  }
  return withheld;
}

}  // namespace kube
