#include "estimator/packing/room.h"

#include <algorithm>

namespace estimator {
namespace {

size_t RowSize(const Managers& managers) { return 1 + managers.memory_types.size() + managers.device_resources.size(); }

void AddAligned(const Managers& managers, const ContainerRequest& ask, size_t cpus_at_once, bool with_memory,
                NumaAmounts& part) {
  const auto holds_them = [&](const topology::CpuSet& cpus) { return cpus.size() >= cpus_at_once; };
  if (managers.topology.policy == Policy::kRestricted) {
    if (std::ranges::any_of(managers.numa_cpus, holds_them)) part[0] += static_cast<int64_t>(ask.cpus);
    return;
  }
  part[0] += static_cast<int64_t>(ask.cpus);
  for (const ResourceAmount& wanted : ask.memory) part[1 + wanted.index] += with_memory ? wanted.amount : 0;
  for (const ResourceAmount& wanted : ask.devices) {
    if (managers.device_resources[wanted.index].has_topology)
      part[1 + managers.memory_types.size() + wanted.index] += wanted.amount;
  }
}

}  // namespace

std::vector<NumaAmounts> FreeByNuma(const Managers& managers, const FreeResources& stock) {
  std::vector rows(managers.nodes(), NumaAmounts(RowSize(managers)));
  const size_t types = managers.memory_types.size();
  for (size_t node = 0; node < rows.size(); ++node) {
    rows[node][0] = static_cast<int64_t>(stock.cpus.CountCommon(managers.numa_cpus[node]));
    for (size_t type = 0; type < types; ++type) rows[node][1 + type] = stock.memory[(type * rows.size()) + node];
    for (size_t i = 0; i < stock.devices.size(); ++i) {
      const DeviceGroup& lot = managers.device_groups[i];
      if ((lot.nodes & Bit(node)) != 0) rows[node][1 + types + lot.resource] += stock.devices[i];
    }
  }
  return rows;
}

std::vector<NumaAmounts> AlignedParts(const Managers& managers, const PodRequest& ask) {
  std::vector<NumaAmounts> parts;
  if (managers.topology.policy < Policy::kRestricted || ask.empty()) return parts;
  const bool together = managers.pod_scope && ask.containers.size() > 1;
  const size_t pods_cpus = together ? ask.Combined().cpus : 0;
  for (const ContainerRequest& container : ask.containers) {
    if (container.is_init) continue;
    if (parts.empty() || !together) parts.emplace_back(RowSize(managers));
    // Where the memory manager has no mask for a whole pod, it may still find one for each container.
    AddAligned(managers, container, together ? pods_cpus : container.cpus, !together, parts.back());
  }
  return parts;
}

Room::Room(const NodeModel& model, const NodeState& state)
    : whole_(model.resources.size()), row_(RowSize(model.managers)) {
  amounts_.reserve(whole_ + (row_ * model.managers.nodes()));
  for (size_t i = 0; i < whole_; ++i) {
    const NodeResource& resource = model.resources[i];
    amounts_.push_back(resource.known ? std::max<int64_t>(resource.allocatable - state.requested[i], 0) : INT64_MAX);
  }
  for (const NumaAmounts& row : FreeByNuma(model.managers, state.stock))
    amounts_.insert(amounts_.end(), row.begin(), row.end());
}

Room::Room(const NodeModel& model, const Demand& demand)
    : amounts_(demand.requests), whole_(model.resources.size()), row_(RowSize(model.managers)) {
  if (const auto parts = AlignedParts(model.managers, demand.ask); !parts.empty()) {
    const NumaAmounts& largest = *std::ranges::max_element(parts);
    amounts_.insert(amounts_.end(), largest.begin(), largest.end());
  }
  amounts_.resize(whole_ + row_);
}

bool Room::Covers(const Room& need) const {
  const auto covers = [&](size_t ours, size_t theirs, size_t count) {
    while (count > 0 && amounts_[ours + count - 1] >= need.amounts_[theirs + count - 1]) --count;
    return count == 0;
  };
  if (!covers(0, 0, whole_)) return false;
  for (size_t start = whole_; start < amounts_.size(); start += row_) {
    if (covers(start, whole_, row_)) return true;
  }
  return false;
}

void Room::Raise(const Room& other) {
  whole_ = other.whole_;
  row_ = other.row_;
  amounts_.resize(whole_ + row_);
  for (size_t theirs = 0, ours = 0; theirs < other.amounts_.size(); ++theirs) {
    amounts_[ours] = std::max(amounts_[ours], other.amounts_[theirs]);
    if (++ours == amounts_.size()) ours = whole_;
  }
}

}  // namespace estimator
