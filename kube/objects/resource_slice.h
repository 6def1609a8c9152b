// The devices that Dynamic Resource Allocation (DRA) offers on a node. The types are those of
// staging/src/k8s.io/api/resource/v1/types.go.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kube/objects/resources.h"

namespace kube {

struct DraDeviceId {
  std::string driver;
  std::string pool;
  std::string name;

  auto operator<=>(const DraDeviceId&) const = default;
};

// Amounts of the counters that a pool's devices share, such as a GPU's memory, under the name "set/counter".
using Counters = ResourceList;

struct DraDevice {
  DraDeviceId id;
  std::string pci_address;               // Empty if it states none. A partition has that of the whole.
  std::optional<topology::NumaId> numa;  // Nothing if unknown.
  bool shareable = false;                // Several claims may have it at once.
  bool tainted = false;                  // Only a claim that tolerates that gets it.
  Counters consumes;

  bool operator==(const DraDevice&) const = default;
};

struct ResourceSlice {
  std::string name;
  std::string driver;
  std::string pool;
  int64_t generation = 0;  // Of the pool.
  std::vector<DraDevice> devices;
  Counters shared_counters;

  bool operator==(const ResourceSlice&) const = default;
};

// A device's NUMA node is what its driver's attributes say. An attribute that is not understood is passed over.
ResourceSlice ReadResourceSlice(JsonView json);

// What a node's slices come to.
struct DraDevices {
  using DriverAndPool = std::pair<std::string, std::string>;

  std::vector<DraDevice> devices;  // Sorted by id, each once.
  std::map<DriverAndPool, Counters> shared_counters;

  bool operator==(const DraDevices&) const = default;
};

// Of each pool only the newest generation counts, as for the scheduler. `slices` are by name.
DraDevices CurrentDevices(const std::map<std::string, ResourceSlice>& slices);

// Sorted, each once.
std::vector<std::string> DriversOf(const DraDevices& devices);

}  // namespace kube
