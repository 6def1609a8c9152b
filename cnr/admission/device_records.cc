#include "cnr/admission/device_records.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace cnr {
namespace {

using topology::DeviceKind;

constexpr std::string_view kHealthy = "healthy";
constexpr std::string_view kUnhealthy = "unhealthy";
constexpr std::string_view kUnlisted = "unlisted";  // A pod holds it, and its plugin no longer offers it.
constexpr std::string_view kShares = "shares";
// Of those that are listed and those that are held together. Plugins that count GPU memory have about 100,000.
constexpr int64_t kMostDevices = 1'000'000;

// Only the warning about a GPU and a NIC behind different switches needs it, so it is empty unless there are both.
std::map<std::string_view, const topology::PciDevice*> DevicesOnBus(const topology::Machine& machine,
                                                                    const kube::DeviceMap& devices) {
  auto by_name = machine.DevicesByName();
  std::set<DeviceKind> kinds;
  for (const auto& [device, nodes] : devices) {
    if (const auto pci = by_name.find(kube::WholeDeviceOf(device)); pci != by_name.end())
      kinds.insert(pci->second->kind);
  }
  if (!kinds.contains(DeviceKind::kGpu) || !kinds.contains(DeviceKind::kNic)) by_name.clear();
  return by_name;
}

}  // namespace

DeviceWriter::DeviceWriter(const topology::Machine& machine, const kube::KubeletState& state) : state_(state) {
  if (!state.healthy_devices.empty()) on_bus_ = DevicesOnBus(machine, state.healthy_devices);
  for (const auto& [device, nodes] : state.healthy_devices) ++GroupOf(device, nodes, kHealthy).size;
  for (const auto& [device, nodes] : state.unhealthy_devices) ++GroupOf(device, nodes, kUnhealthy).size;
}

DeviceWriter::Group& DeviceWriter::GroupOf(const kube::DeviceId& device, const topology::NumaSet& nodes,
                                           std::string_view health) {
  Kind kind{.resource = device.resource, .nodes = nodes.ToString(), .health = health};
  const std::string_view whole = kube::WholeDeviceOf(device);
  if (whole != device.id) kind.traits = kShares;
  if (const auto pci = on_bus_.find(whole); pci != on_bus_.end() && pci->second->kind != DeviceKind::kStorage) {
    kind.traits +=
        fmt::format("{}{}={}@{}", kind.traits.empty() ? "" : ",", pci->second->kind == DeviceKind::kGpu ? "gpu" : "nic",
                    pci->second->name, pci->second->pcie_switch);
  }
  return groups_.try_emplace(std::move(kind), Group{.position = groups_.size()}).first->second;
}

void DeviceWriter::WriteHeld(const kube::DeviceMap& devices, RecordWriter& writer) {
  std::map<size_t, std::set<unsigned>> numbers;  // By group.
  for (const auto& [device, held_nodes] : devices) {
    Group* group = nullptr;
    if (const auto healthy = state_.healthy_devices.find(device); healthy != state_.healthy_devices.end()) {
      group = &GroupOf(device, healthy->second, kHealthy);
    } else if (const auto sick = state_.unhealthy_devices.find(device); sick != state_.unhealthy_devices.end()) {
      group = &GroupOf(device, sick->second, kUnhealthy);
    } else {
      group = &GroupOf(device, held_nodes, kUnlisted);
    }
    numbers[group->position].insert(group->held.try_emplace(device.id, group->held.size()).first->second);
    group->size = std::max<int64_t>(group->size, std::ssize(group->held));
  }
  // They follow each other, unless two pods are both said to hold a device.
  for (const auto& [group, held] : numbers) {
    for (auto first = held.begin(); first != held.end();) {
      const auto last = std::adjacent_find(first, held.end(), [](unsigned a, unsigned b) { return b != a + 1; });
      const auto next = last == held.end() ? last : std::next(last);
      writer.Word(fmt::format("d{}:{}+{}", group, *first, std::distance(first, next)));
      first = next;
    }
  }
}

void DeviceWriter::WriteGroups(RecordWriter& writer) const {
  std::vector<const std::pair<const Kind, Group>*> in_order(groups_.size());
  for (const auto& entry : groups_) in_order[entry.second.position] = &entry;
  for (const auto* entry : in_order) {
    const auto& [kind, group] = *entry;
    writer.Record("devices").Word(kind.resource).Word(kind.nodes).Word(fmt::to_string(group.size));
    writer.Word(kind.health).Word(kind.traits);
  }
}

void DeviceReader::Count(int64_t devices) {
  count_ += devices;
  if (count_ > kMostDevices) Fail("it has more than the limit of {} devices", kMostDevices);
}

void DeviceReader::ReadGroup(const Record& record, kube::KubeletState& state,
                             std::vector<topology::PciDevice>& on_bus) {
  Group group{.resource = std::string(record.Word(0)),
              .nodes = topology::NumaSet::Parse(record.Word(1)),
              .size = ParseNumber(record.Word(2), 0, kMostDevices)};
  Count(group.size);
  const std::vector<std::string_view> traits = Split(record.Word(4), ',');
  const std::string whole = fmt::format("group-{}", groups_.size());
  const bool shares = std::ranges::count(traits, kShares) > 0;
  group.id_prefix = whole + (shares ? "::" : "-");

  topology::PciDevice* pci = nullptr;
  for (const std::string_view trait : traits) {
    if (!trait.starts_with("gpu=") && !trait.starts_with("nic=")) continue;
    auto [name, pcie_switch] = SplitPair(trait.substr(trait.find('=') + 1), '@');
    pci = &on_bus.emplace_back();
    pci->kind = trait.starts_with("gpu=") ? DeviceKind::kGpu : DeviceKind::kNic;
    pci->address = whole;
    pci->name = std::move(name);
    pci->pcie_switch = std::move(pcie_switch);
  }
  for (int64_t number = 0; number < group.size && record.Word(3) != kUnlisted; ++number) {
    kube::DeviceId device{.resource = group.resource, .id = group.id_prefix + std::to_string(number)};
    if (pci != nullptr && !shares) pci->virtual_functions.push_back(device.id);
    (record.Word(3) == kHealthy ? state.healthy_devices : state.unhealthy_devices)[std::move(device)] = group.nodes;
  }
  groups_.push_back(std::move(group));
}

void DeviceReader::ReadHeld(std::string_view word, kube::DeviceMap& devices) {
  const auto [position, range] = SplitPair(word.substr(1), ':');
  const auto [first_word, count_word] = SplitPair(range, '+');
  const Group& group = groups_[static_cast<size_t>(ParseNumber(position, 0, std::ssize(groups_) - 1))];
  const int64_t first = ParseNumber(first_word, 0, group.size - 1);
  const int64_t count = ParseNumber(count_word, 1, group.size - first);
  Count(count);
  for (int64_t number = first; number < first + count; ++number)
    devices[{.resource = group.resource, .id = group.id_prefix + std::to_string(number)}] = group.nodes;
}

}  // namespace cnr
