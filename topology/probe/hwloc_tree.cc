#include "topology/probe/hwloc_tree.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"

namespace topology {
namespace {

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

}  // namespace

Hwloc StartHwloc(unsigned long more_flags) {
  hwloc_topology_t raw = nullptr;
  if (hwloc_topology_init(&raw) != 0) FailWithErrno("cannot start hwloc");
  hwloc_topology_set_flags(raw, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED | HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS |
                                    HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS | more_flags);
  hwloc_topology_set_all_types_filter(raw, HWLOC_TYPE_FILTER_KEEP_NONE);
  for (const auto type : {HWLOC_OBJ_PACKAGE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_CORE}) {
    hwloc_topology_set_type_filter(raw, type, HWLOC_TYPE_FILTER_KEEP_ALL);
  }
  return {raw, hwloc_topology_destroy};
}

CpuSet CpusOf(const hwloc_obj* object) {
  CpuSet cpus;
  for (int cpu = hwloc_bitmap_first(object->cpuset); cpu >= 0; cpu = hwloc_bitmap_next(object->cpuset, cpu)) {
    cpus.Insert(cpu);
  }
  return cpus;
}

Machine CpusOf(const Hwloc& hwloc) {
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
  return machine;
}

}  // namespace topology
