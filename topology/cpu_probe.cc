#include "topology/cpu_probe.h"

#include <hwloc.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <set>

#include "topology/error.h"
#include "topology/text.h"

namespace topology {
namespace {

using Hwloc = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

// hwloc 2.9 takes its root from the environment alone. Setting it also overrules a stray HWLOC_XMLFILE.
void PointHwlocAt(const Path& root) {
  const char* current = std::getenv("HWLOC_FSROOT");
  if (current != nullptr && root.native() == current) return;
  setenv("HWLOC_FSROOT", root.c_str(), 1);
  setenv("HWLOC_HIDE_ERRORS", "2", 1);
}

Hwloc Load(const Path& root) {
  PointHwlocAt(root);
  hwloc_topology_t raw = nullptr;
  if (hwloc_topology_init(&raw) != 0) FailWithErrno("cannot start hwloc");
  Hwloc hwloc(raw, hwloc_topology_destroy);
  // The x86 backend would run on every CPU in turn, those that pods hold exclusively too.
  hwloc_topology_set_components(raw, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  hwloc_topology_set_flags(raw, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED | HWLOC_TOPOLOGY_FLAG_NO_DISTANCES |
                                    HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS | HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS);
  hwloc_topology_set_all_types_filter(raw, HWLOC_TYPE_FILTER_KEEP_NONE);
  for (const auto type : {HWLOC_OBJ_PACKAGE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_CORE}) {
    hwloc_topology_set_type_filter(raw, type, HWLOC_TYPE_FILTER_KEEP_ALL);
  }
  if (hwloc_topology_load(raw) != 0) FailWithErrno("hwloc cannot read the CPUs under " + root.string());
  return hwloc;
}

CpuSet CpusOf(const hwloc_obj* object) {
  CpuSet cpus;
  for (int cpu = hwloc_bitmap_first(object->cpuset); cpu >= 0; cpu = hwloc_bitmap_next(object->cpuset, cpu)) {
    cpus.Insert(cpu);
  }
  return cpus;
}

// Groups keep the kernel's ids where it gives each its own, and are otherwise numbered by their lowest CPU's rank.
std::vector<CpuGroup> Groups(const Hwloc& hwloc, hwloc_obj_type_t type) {
  std::vector<CpuGroup> groups;
  std::set<unsigned> ids;
  for (hwloc_obj_t object = nullptr; (object = hwloc_get_next_obj_by_type(hwloc.get(), type, object)) != nullptr;) {
    if (hwloc_bitmap_iszero(object->cpuset) != 0) continue;
    groups.push_back({object->os_index, CpusOf(object)});
    if (object->os_index != HWLOC_UNKNOWN_INDEX) ids.insert(object->os_index);
  }
  if (ids.size() == groups.size()) {
    std::ranges::sort(groups, {}, &CpuGroup::id);
  } else {
    std::ranges::sort(groups, {}, [](const CpuGroup& group) { return group.cpus.front(); });
    for (unsigned rank = 0; rank < groups.size(); ++rank) groups[rank].id = rank;
  }
  return groups;
}

// Stops after the first CPU's entry, since the kernel works out each entry as it is read.
Processor ReadProcessor(const Path& root) {
  Processor processor;
  std::ifstream cpuinfo(root / "proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line) && !line.empty();) {
    const size_t colon = line.find(':');
    if (colon == std::string::npos) continue;
    const auto key = Trim(std::string_view(line).substr(0, colon));
    const auto value = Trim(std::string_view(line).substr(colon + 1));
    if (key == "model name" || key == "cpu") processor.model = value;
    if (key != "flags") continue;
    const auto flags = Split(value, ' ');
    const auto has = [&](std::string_view flag) { return std::ranges::find(flags, flag) != flags.end(); };
    if (has("avx2")) processor.instruction_sets.emplace_back("avx2");
    if (has("avx512f")) processor.instruction_sets.emplace_back("avx512");
    processor.virtualized = has("hypervisor");
  }
  return processor;
}

}  // namespace

Machine ProbeCpus(const Path& root) {
  const Hwloc hwloc = Load(root);
  const CpuSet online = CpusOf(hwloc_get_root_obj(hwloc.get()));
  Machine machine;
  machine.sockets = Groups(hwloc, HWLOC_OBJ_PACKAGE);
  if (machine.sockets.empty()) machine.sockets = {{0, online}};
  if (const CpuSet lost = online - machine.Cpus(); !lost.empty()) {
    Fail("the kernel gives no socket for the online CPUs {}", lost.ToString());
  }
  machine.l3_groups = Groups(hwloc, HWLOC_OBJ_L3CACHE);
  CpuSet coreless = online;
  for (CpuGroup& core : Groups(hwloc, HWLOC_OBJ_CORE)) {
    coreless -= core.cpus;
    machine.cores.push_back(std::move(core.cpus));
  }
  for (const CpuId cpu : coreless) machine.cores.push_back({cpu});
  std::ranges::sort(machine.cores, {}, &CpuSet::front);
  machine.processor = ReadProcessor(root);
  return machine;
}

}  // namespace topology
