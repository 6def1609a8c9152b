#include "cnr/admission/admission_state.h"

#include <algorithm>
#include <utility>

#include "base/format/json.h"
#include "cnr/admission/layout_records.h"
#include "cnr/admission/state_records.h"

namespace cnr {
namespace {

// A reader that runs for months would otherwise keep the layout of every machine that there has ever been.
constexpr size_t kMostLayoutsKept = 1000;

void CollectConsumers(const Zones& zones, std::vector<std::string>& consumers) {
  for (const auto& [id, zone] : zones) {
    if (id.type == kNumaZone) {
      for (const auto& [consumer, requests] : zone.allocations) consumers.push_back(consumer);
    } else if (id.type == kSocketZone) {
      CollectConsumers(zone.children, consumers);
    }
  }
}

void CollectConsumers(JsonView zones, std::vector<std::string>& consumers) {
  for (const JsonView zone : zones.Items()) {
    const std::string type = zone["type"].String();
    if (type == kNumaZone) {
      for (const JsonView allocation : zone["allocations"].Items())
        consumers.push_back(allocation["consumer"].String());
    } else if (type == kSocketZone) {
      CollectConsumers(zone["children"], consumers);
    }
  }
}

// A KubeletConfiguration without what is the default, and without what the state says already.
std::string ConfigText(kube::KubeletConfig config) {
  std::erase_if(config.feature_gates, [](const auto& gate) { return !kube::IsModelledGate(gate.first); });
  config.static_cpus = config.static_memory = false;
  config.reserved_memory.clear();
  const Json all = kube::ToJson(config);
  const Json defaults = kube::ToJson(kube::ReadKubeletConfig({}));
  Json differing = Json::Object();
  for (const auto& [key, value] : all.View().Members()) {
    if (value != defaults[key]) differing.Add(key, Json(value));
  }
  return differing.Dump();
}

}  // namespace

void AddAdmissionState(const snapshot::Snapshot& snapshot, Zones& zones) {
  Zone* const carrier = FirstSocket(zones);
  if (carrier == nullptr) return;
  std::vector<std::string> consumers;
  CollectConsumers(zones, consumers);
  carrier->attributes[kLayoutAttribute] = LayoutText(*snapshot.machine);
  carrier->attributes[kConfigAttribute] = ConfigText(*snapshot.kubelet_config);
  carrier->attributes[kStateAttribute] = StateText(snapshot, consumers);
}

std::optional<AdmissionState> FindAdmissionState(JsonView object) {
  const JsonView zones = object["status"]["topologyZone"];
  for (const JsonView zone : zones.Items()) {
    if (zone["type"].String() != kSocketZone) continue;
    StringMap attributes;
    for (const JsonView attribute : zone["attributes"].Items())
      attributes[attribute["name"].String()] = attribute["value"].String();
    if (!attributes.contains(kLayoutAttribute)) continue;
    // Without either, a node would pass for one on which nothing is pinned.
    if (!attributes.contains(kConfigAttribute) || !attributes.contains(kStateAttribute)) return std::nullopt;
    AdmissionState published{.layout = std::move(attributes[kLayoutAttribute]),
                             .config = std::move(attributes[kConfigAttribute]),
                             .state = std::move(attributes[kStateAttribute])};
    CollectConsumers(zones, published.consumers);
    return published;
  }
  return std::nullopt;
}

void AdmissionDecoder::Decode(const AdmissionState& published, snapshot::Snapshot& snapshot) {
  snapshot.machine = WithContext(kLayoutAttribute, [&] { return MachineOf(published.layout); });
  ParsedState parsed = WithContext(kStateAttribute, [&] { return ParseState(published.state, published.consumers); });
  kube::KubeletConfig config =
      WithContext(kConfigAttribute, [&] { return kube::ReadKubeletConfig(Json::Parse(published.config).View()); });
  config.static_cpus = parsed.kubelet.static_cpus;
  config.static_memory = parsed.kubelet.static_memory;
  config.confirmed = parsed.config_confirmed;
  if (!parsed.on_bus.empty()) {
    auto with_devices = std::make_shared<topology::Machine>(*snapshot.machine);
    with_devices->devices = std::move(parsed.on_bus);
    snapshot.machine = std::move(with_devices);
  }
  snapshot.kubelet_presence = snapshot::KubeletPresence::kPresent;
  snapshot.kubelet = std::make_shared<const kube::KubeletState>(std::move(parsed.kubelet));
  snapshot.kubelet_config = std::move(config);
  snapshot.dra_drivers = std::move(parsed.dra_drivers);
}

std::shared_ptr<const topology::Machine> AdmissionDecoder::MachineOf(const std::string& layout) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = machines_.find(layout); known != machines_.end()) return known->second;
  auto machine = std::make_shared<const topology::Machine>(ParseLayout(layout));
  if (machines_.size() == kMostLayoutsKept) machines_.clear();
  machines_.emplace(layout, machine);
  return machine;
}

}  // namespace cnr
