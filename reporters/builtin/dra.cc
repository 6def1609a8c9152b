// The devices of the node's ResourceSlices, and the pods for which the kubelet has prepared them.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "cnr/layout.h"
#include "reporters/builtin/reporter.h"

namespace reporters {
namespace {

using kube::DraDevice;
using kube::Quantity;

// The pods' names by UID, for those that have a device.
StringMap NamesOfUsers(const snapshot::Snapshot& snapshot) {
  StringMap names;
  if (!snapshot.kubelet) return names;
  for (const auto& [device, users] : snapshot.kubelet->prepared.users) {
    for (const kube::PreparedDevices::User& user : users) names[user.uid];
  }
  for (const auto& pod : snapshot.pods) {
    if (const auto user = names.find(pod->uid); user != names.end()) user->second = pod->name;
  }
  return names;
}

// Held devices that no slice of this node has: their driver has withdrawn them, or they are not the node's own.
std::vector<DraDevice> HeldButUnlisted(const snapshot::Snapshot& snapshot) {
  std::vector<DraDevice> unlisted;
  if (!snapshot.kubelet) return unlisted;
  for (const auto& [id, users] : snapshot.kubelet->prepared.users) {
    if (!std::ranges::binary_search(snapshot.dra_devices->devices, id, {}, &DraDevice::id))
      unlisted.push_back({.id = id, .tainted = true});  // Nobody else can get it.
  }
  return unlisted;
}

class DraZones {
 public:
  DraZones(const snapshot::Snapshot& snapshot, const std::vector<DraDevice>& unlisted, cnr::Zones& zones)
      : machine_(*snapshot.machine),
        zones_(zones),
        pod_names_(NamesOfUsers(snapshot)),
        counters_left_(snapshot.dra_devices->shared_counters) {
    if (snapshot.kubelet) prepared_ = &snapshot.kubelet->prepared;
    for (const DraDevice& device : unlisted) counters_unknown_.emplace(device.id.driver, device.id.pool);
    for (const DraDevice& device : snapshot.dra_devices->devices) {
      ++devices_at_[device.pci_address];
      if (!IsHeld(device)) continue;
      for (const auto& [counter, amount] : device.consumes) CountersLeftFor(device)[counter] -= amount;
    }
  }

  void Add(const DraDevice& device) {
    cnr::Zone& zone = ZoneOf(device);
    zone.attributes["dra_driver"] = device.id.driver;
    zone.attributes["dra_pool"] = device.id.pool;
    zone.attributes["dra_device"] = device.id.name;
    if (device.shareable) zone.attributes["dra_shareable"] = "true";
    const std::string resource = device.id.driver + "/device";
    zone.resources.capacity = kube::ResourceList{{resource, Quantity::Count(1)}};
    const bool users_known = prepared_ != nullptr && prepared_->problem.empty();
    const bool counters_known =
        device.consumes.empty() || IsHeld(device) || !counters_unknown_.contains({device.id.driver, device.id.pool});
    if (users_known && counters_known)
      zone.resources.allocatable = kube::ResourceList{{resource, Quantity::Count(IsUsable(device) ? 1 : 0)}};
    if (!IsHeld(device)) return;
    for (const auto& [name_space, uid] : prepared_->users.at(device.id))
      zone.allocations[cnr::ConsumerName(name_space, pod_names_.at(uid), uid)][resource] = Quantity::Count(1);
  }

 private:
  bool IsHeld(const DraDevice& device) const { return prepared_ != nullptr && prepared_->users.contains(device.id); }

  kube::Counters& CountersLeftFor(const DraDevice& device) {
    return counters_left_[{device.id.driver, device.id.pool}];
  }

  // A partition that nobody holds is still not to be had while others have taken what it is made of.
  bool IsUsable(const DraDevice& device) {
    const auto is_left = [&](const auto& counter) {
      return counter.second <= kube::AmountOf(CountersLeftFor(device), counter.first);
    };
    return !device.tainted && (IsHeld(device) || std::ranges::all_of(device.consumes, is_left));
  }

  // A device that is all of a GPU, NIC or drive is on that one's zone. A part of one is a zone under it.
  cnr::Zone& ZoneOf(const DraDevice& device) {
    const std::string& address = device.pci_address;
    const auto hardware = std::ranges::find_if(machine_.devices, [&](const topology::PciDevice& one) {
      return one.address == address || std::ranges::count(one.virtual_functions, address) > 0;
    });
    const bool has_hardware = hardware != machine_.devices.end();
    if (has_hardware && hardware->address == address && devices_at_.at(address) == 1)
      return cnr::DeviceZone(zones_, machine_, *hardware);

    std::optional<topology::NumaId> numa = device.numa;
    if (numa && machine_.FindNuma(*numa) == nullptr) numa.reset();
    if (machine_.numa_nodes.size() == 1) numa = machine_.numa_nodes.front().id;
    cnr::Zones& level =
        has_hardware ? cnr::DeviceZone(zones_, machine_, *hardware).children : cnr::LevelOf(zones_, machine_, numa);
    cnr::Zone& zone = level[{cnr::kDraZone, fmt::format("{}/{}/{}", device.id.driver, device.id.pool, device.id.name)}];
    zone.attributes["numa_node"] = numa ? std::to_string(Number(*numa)) : "unknown";
    if (!address.empty()) zone.attributes["pci_address"] = address;
    return zone;
  }

  const topology::Machine& machine_;
  cnr::Zones& zones_;
  const kube::PreparedDevices* prepared_ = nullptr;  // Null until the kubelet has been read.
  StringMap pod_names_;
  std::map<kube::DraDevices::DriverAndPool, kube::Counters> counters_left_;
  std::set<kube::DraDevices::DriverAndPool> counters_unknown_;  // An unlisted device may consume them.
  std::map<std::string_view, int> devices_at_;                  // By PCI address.
};

}  // namespace

cnr::Report ReportDra(const snapshot::Snapshot& snapshot) {
  cnr::Report report;
  if (!snapshot.dra_devices) return report;
  const std::vector<DraDevice> unlisted = HeldButUnlisted(snapshot);
  if (snapshot.dra_devices->devices.empty() && unlisted.empty()) return report;
  DraZones zones(snapshot, unlisted, report.zones);
  for (const DraDevice& device : snapshot.dra_devices->devices) zones.Add(device);
  for (const DraDevice& device : unlisted) zones.Add(device);
  const Problem& problem = snapshot.kubelet && !snapshot.kubelet->prepared.problem.empty()
                               ? snapshot.kubelet->prepared.problem
                               : snapshot.dra_problem;
  if (!problem.empty())
    report.conditions["DRADevicesCurrent"] = {.status = "False", .reason = "Unreadable", .message = problem.Text()};
  return report;
}

bool PodsAffectDraReport(const snapshot::Snapshot& before, const snapshot::Snapshot& after) {
  return NamesOfUsers(before) != NamesOfUsers(after);
}

}  // namespace reporters
