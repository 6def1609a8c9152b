// The hardware of one machine, as plain values. Only online CPUs appear, and every list is sorted by id.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "topology/id_set.h"

namespace topology {

using Bytes = int64_t;

template <HardwareId Id>
struct CpuGroup {
  Id id{};
  CpuSet cpus;

  bool operator==(const CpuGroup&) const = default;
};
using Socket = CpuGroup<SocketId>;
using L3Cache = CpuGroup<CacheId>;

struct NumaNode {
  NumaId id{};
  CpuSet cpus;                           // Those that it owns: each CPU is in exactly one node.
  Bytes memory = 0;                      // Hugepages included.
  std::map<Bytes, int64_t> hugepages;    // Pages by page size. Every node lists every size of the machine.
  std::map<NumaId, unsigned> distances;  // Empty where the kernel gives none.

  // What is not set aside as hugepages.
  Bytes OrdinaryMemory() const;
  bool operator==(const NumaNode&) const = default;
};

enum class DeviceKind : uint8_t { kNic, kGpu, kStorage };

struct NetworkInterface {
  std::string name;
  std::optional<int> index;
  std::optional<int64_t> megabits_per_second;
  bool up = false;

  bool operator==(const NetworkInterface&) const = default;
};

struct PciDevice {
  DeviceKind kind = DeviceKind::kNic;
  std::string address;  // "0000:3b:00.0"
  std::string name;     // The kernel's ("eth0", "nvme0"), else the address.
  std::optional<NumaId> numa;
  // These are empty where there is none.
  std::string pcie_switch;  // Address of the outermost switch's upstream port.
  std::string model;        // Vendor and device id, "8086:1572".
  std::string driver;
  std::string uuid;  // By which NVIDIA's device plugin names a GPU.
  std::vector<NetworkInterface> interfaces;
  std::vector<std::string> virtual_functions;  // Addresses.

  bool operator==(const PciDevice&) const = default;
};

struct Processor {
  std::string model;                          // Empty where the kernel names none.
  std::vector<std::string> instruction_sets;  // Of "avx2" and "avx512".
  std::optional<bool> virtualized;

  bool operator==(const Processor&) const = default;
};

struct Machine {
  std::vector<Socket> sockets;
  std::vector<L3Cache> l3_groups;
  std::vector<CpuSet> cores;  // The threads of each, ordered by lowest thread.
  std::vector<NumaNode> numa_nodes;
  std::vector<PciDevice> devices;
  Processor processor;

  CpuSet Cpus() const;
  Bytes Memory() const;
  const NumaNode* FindNuma(NumaId id) const;
  // The sockets that hold any of these CPUs.
  std::vector<SocketId> SocketsOf(const CpuSet& cpus) const;
  // Under each name by which a device plugin may know it: its address, interface or UUID, or a virtual function's
  // address.
  std::map<std::string_view, const PciDevice*> DevicesByName() const;
  bool operator==(const Machine&) const = default;
};

}  // namespace topology
