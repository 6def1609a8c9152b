#pragma once

#include <fmt/core.h>

#include "tests/unit/support/temp_folder.h"

// The files that a kernel shows of a machine with one CPU, one NUMA node, 4 GiB and no hugepage reserved.
class SmallMachine : public TempFolder {
 public:
  SmallMachine() {
    Write("proc/cpuinfo", "processor\t: 0\n\n");
    Write("proc/meminfo", "MemTotal:        4194304 kB\n");
    Write("sys/devices/system/cpu/online", "0\n");
    const Path cpu = "sys/devices/system/cpu/cpu0";
    Write(cpu / "online", "1\n");
    for (const char* id : {"physical_package_id", "core_id"}) Write(cpu / "topology" / id, "0\n");
    for (const char* mask : {"package_cpus", "core_cpus"}) Write(cpu / "topology" / mask, "00000001\n");
    Write("sys/devices/system/node/node0/cpulist", "0\n");
    Write("sys/devices/system/node/node0/cpumap", "00000001\n");
    SetMemory(4);
    SetHugepages(0);
  }

  // No event and no quick look shows this.
  void SetMemory(int gibibytes) const {
    Write("sys/devices/system/node/node0/meminfo", fmt::format("Node 0 MemTotal: {} kB\n", gibibytes * 1024 * 1024));
  }

  void SetHugepages(int pages) const {
    for (const Path folder : {"sys/devices/system/node/node0", "sys/kernel/mm"})
      Write(folder / "hugepages/hugepages-2048kB/nr_hugepages", fmt::format("{}\n", pages));
  }
};
