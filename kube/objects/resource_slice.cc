#include "kube/objects/resource_slice.h"

#include <algorithm>
#include <array>

#include "base/format/json.h"
#include "base/text.h"

namespace kube {
namespace {

// An attribute's name without its domain, the most trusted first. The standard ones are resource.kubernetes.io/pciBusID
// and resource.kubernetes.io/numaNode. The others are those of NVIDIA's, AMD's, the SR-IOV, dra.net and dra.cpu
// drivers.
using AttributeNames = std::initializer_list<std::string_view>;
const AttributeNames kPciAttributes = {"pciBusID", "pcieBusID", "pciAddress", "pciAddr", "parentPciAddr"};
const AttributeNames kNumaAttributes = {"numaNode", "numaNodeID", "numa"};

// The first that `read` makes something of.
template <typename Read>
auto FirstAttribute(JsonView attributes, AttributeNames names, const Read& read) -> decltype(read(attributes)) {
  for (const std::string_view wanted : names) {
    for (const auto& [name, value] : attributes.Members()) {
      if (name.substr(name.rfind('/') + 1) != wanted) continue;
      if (auto found = read(value)) return found;
    }
  }
  return std::nullopt;
}

// As the kernel writes it: "0000:3b:00.0". NVIDIA's tools give capitals and a domain of eight digits, and others none.
std::optional<std::string> ReadPciAddress(JsonView attribute) {
  if (!attribute["string"].IsString()) return std::nullopt;
  std::string text = attribute["string"].String();
  if (std::ranges::count(text, ':') == 1) text.insert(0, "0:");
  std::ranges::replace(text, '.', ':');
  const std::vector<std::string_view> parts = Split(text, ':');
  std::array<uint32_t, 4> numbers{};
  if (parts.size() != numbers.size()) return std::nullopt;
  for (size_t i = 0; i < numbers.size(); ++i) {
    const std::optional<uint32_t> number = ParseInteger<uint32_t>(parts[i], 16);
    if (!number) return std::nullopt;
    numbers.at(i) = *number;
  }
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", numbers[0], numbers[1], numbers[2], numbers[3]);
}

// A list has the device's own node first. -1 stands for unknown.
std::optional<topology::NumaId> ReadNumaNode(JsonView attribute) {
  const std::vector<JsonView> list = attribute["ints"].Items();
  const JsonView value = list.empty() ? attribute["int"] : list.front();
  const int64_t id = value.Integer(-1);
  if (id < 0 || id > UINT16_MAX) return std::nullopt;
  return static_cast<topology::NumaId>(id);
}

// From a list of counter sets, each of which has its name under `name_key`.
Counters ReadCounters(JsonView sets, std::string_view name_key) {
  Counters counters;
  for (const JsonView set : sets.Items()) {
    for (const auto& [name, counter] : set["counters"].Members())
      counters[fmt::format("{}/{}", set[name_key].String(), name)] = ReadQuantity(counter["value"]);
  }
  return counters;
}

DraDevice ReadDraDevice(JsonView json, const ResourceSlice& slice) {
  DraDevice device;
  device.id = {slice.driver, slice.pool, json["name"].Required().String()};
  device.pci_address = FirstAttribute(json["attributes"], kPciAttributes, ReadPciAddress).value_or("");
  device.numa = FirstAttribute(json["attributes"], kNumaAttributes, ReadNumaNode);
  device.shareable = json["allowMultipleAllocations"].Bool();
  device.tainted = std::ranges::any_of(json["taints"].Items(), [](JsonView taint) {
    return taint["effect"].String() == "NoSchedule" || taint["effect"].String() == "NoExecute";
  });
  device.consumes = ReadCounters(json["consumesCounters"], "counterSet");
  return device;
}

}  // namespace

ResourceSlice ReadResourceSlice(JsonView json) {
  const JsonView spec = json["spec"];
  ResourceSlice slice;
  slice.name = json["metadata"]["name"].Required().String();
  slice.driver = spec["driver"].Required().String();
  slice.pool = spec["pool"]["name"].Required().String();
  slice.generation = spec["pool"]["generation"].Integer();
  slice.devices = spec["devices"].Map([&](JsonView device) { return ReadDraDevice(device, slice); });
  slice.shared_counters = ReadCounters(spec["sharedCounters"], "name");
  return slice;
}

// Mirrors GatherPools in staging/src/k8s.io/dynamic-resource-allocation/structured, but keeps a pool that lacks slices.
DraDevices CurrentDevices(const std::map<std::string, ResourceSlice>& slices) {
  std::map<DraDevices::DriverAndPool, int64_t> newest;
  for (const auto& [name, slice] : slices) {
    int64_t& generation = newest.try_emplace({slice.driver, slice.pool}, slice.generation).first->second;
    generation = std::max(generation, slice.generation);
  }
  DraDevices current;
  std::map<DraDeviceId, const DraDevice*> by_id;
  for (const auto& [name, slice] : slices) {
    const DraDevices::DriverAndPool pool(slice.driver, slice.pool);
    if (slice.generation < newest.at(pool)) continue;
    for (const DraDevice& device : slice.devices) by_id.emplace(device.id, &device);
    if (!slice.shared_counters.empty()) RaiseTo(current.shared_counters[pool], slice.shared_counters);
  }
  for (const auto& [id, device] : by_id) current.devices.push_back(*device);
  return current;
}

std::vector<std::string> DriversOf(const DraDevices& devices) {
  std::vector<std::string> drivers;
  for (const DraDevice& device : devices.devices) {
    if (drivers.empty() || drivers.back() != device.id.driver) drivers.push_back(device.id.driver);
  }
  return drivers;
}

}  // namespace kube
