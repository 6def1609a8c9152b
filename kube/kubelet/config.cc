#include "kube/kubelet/config.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "topology/error.h"
#include "topology/text.h"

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

void RequireOneOf(JsonView json, std::initializer_list<std::string_view> choices) {
  if (json.Exists() && std::ranges::count(choices, json.String()) == 0)
    json.Reject("must be one of " + Join(choices, ", "));
}

}  // namespace

KubeletConfig ReadKubeletConfig(JsonView json) {
  KubeletConfig config;
  config.topology_policy = NonEmpty(json["topologyManagerPolicy"], config.topology_policy);
  config.topology_scope = NonEmpty(json["topologyManagerScope"], config.topology_scope);
  config.reserved_cpus = json["reservedSystemCPUs"].ParseWith(topology::CpuSet::Parse);
  config.kube_reserved = ReadReservation(json["kubeReserved"]);
  config.system_reserved = ReadReservation(json["systemReserved"]);
  config.eviction_hard = ReadEvictionHard(json);
  return config;
}

void CheckKubeletOverrides(JsonView json) {
  json.RejectUnknownKeys({"topologyManagerPolicy", "topologyManagerScope", "reservedSystemCPUs", "kubeReserved",
                          "systemReserved", "evictionHard", "mergeDefaultEvictionSettings"});
  RequireOneOf(json["topologyManagerPolicy"], {"none", "best-effort", "restricted", "single-numa-node"});
  RequireOneOf(json["topologyManagerScope"], {"container", "pod"});
  ReadKubeletConfig(json);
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
        (signal == "nodefs.available" && resource == "ephemeral-storage")) {
      withheld += ThresholdOf(threshold, capacity);
    }
  }
  return withheld;
}

}  // namespace kube
