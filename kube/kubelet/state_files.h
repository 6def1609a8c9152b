// The state files of the kubelet's CPU, memory, device and DRA managers. They know UIDs and init containers, but keep
// pods that are gone. Each parser fails on a format that it does not know, so that unknown is never read as empty.
// Their checksums are of a Go structure's dump, and are not checked.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "kube/kubelet/pod_resources.h"

namespace kube {

using HoldingsByUid = std::map<std::string, HoldingByContainer>;

using PoolsByUid = std::map<std::string, Holding>;

// The CPU and the memory file say what is free apart from who holds the rest. So a key that we do not know cannot make
// anything seem free, and is only noted.
struct CpuFile {
  bool is_static = false;
  topology::CpuSet shared_pool;
  HoldingsByUid entries;
  PoolsByUid pools;
  std::vector<std::string> unknown_keys;
};

struct MemoryFile {
  bool is_static = false;
  MemoryBooks books;
  HoldingsByUid entries;
  PoolsByUid pools;
  std::vector<std::string> unknown_keys;
  // What each NUMA node had, and what was reserved on it, when the file was first written.
  std::map<topology::NumaId, ResourceList> installed;
  std::map<topology::NumaId, ResourceList> system_reserved;
};

struct DeviceFile {
  HoldingsByUid entries;
  std::vector<std::string> resources;  // Whose plugins have registered, with this kubelet or the last.
};

struct StateFiles {
  CpuFile cpu;
  MemoryFile memory;
  DeviceFile devices;
  PreparedDevices prepared;

  // The entries of the first three together, with each pod's pool under kPoolEntry.
  HoldingsByUid Entries() const;
};

// Mirrors CPUManagerCheckpoint (v2 to v4) in pkg/kubelet/cm/cpumanager/state/checkpoint.go.
CpuFile ParseCpuFile(std::string_view text);
// Mirrors MemoryManagerCheckpoint in pkg/kubelet/cm/memorymanager/state/checkpoint.go, and NUMANodeState and Block in
// state.go beside it.
MemoryFile ParseMemoryFile(std::string_view text);
// Mirrors Data and PodDevicesEntry in pkg/kubelet/cm/devicemanager/checkpoint/checkpoint.go.
DeviceFile ParseDeviceFile(std::string_view text);
// Mirrors Checkpoint and ClaimInfoState in pkg/kubelet/cm/dra/state.
PreparedDevices ParseDraFile(std::string_view text);

}  // namespace kube
