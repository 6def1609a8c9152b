#include "topology/probe/hwloc_tree.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"

namespace topology {
namespace {

// Groups keep the kernel's ids where it gives each its own, and are otherwise numbered by their lowest CPU's rank.
template <HardwareId Id>
std::vector<CpuGroup<Id>> Groups(const Hwloc& hwloc, hwloc_obj_type_t type) {
  std::vector<CpuGroup<Id>> groups;
  std::set<unsigned> known_ids;
  for (const hwloc_obj* object : ObjectsOf(hwloc, type)) {
    if (hwloc_bitmap_iszero(object->cpuset) != 0) continue;
    groups.push_back({Id{object->os_index}, CpusOf(object)});
    if (object->os_index != HWLOC_UNKNOWN_INDEX) known_ids.insert(object->os_index);
  }
  const bool keep_ids = known_ids.size() == groups.size();
  std::ranges::sort(groups, {}, [keep_ids](const CpuGroup<Id>& group) {
    return keep_ids ? Number(group.id) : Number(group.cpus.front());
  });
  if (keep_ids) return groups;
  for (unsigned rank = 0; rank < groups.size(); ++rank) groups[rank].id = Id{rank};
  return groups;
}

// A CPU that the kernel puts in no core is a core of its own.
std::vector<CpuSet> Cores(const Hwloc& hwloc, const CpuSet& online) {
  std::vector<CpuSet> cores;
  CpuSet coreless = online;
  for (const hwloc_obj* object : ObjectsOf(hwloc, HWLOC_OBJ_CORE)) {
    CpuSet threads = CpusOf(object);
    coreless -= threads;
    if (!threads.empty()) cores.push_back(std::move(threads));
  }
  for (const CpuId cpu : coreless) cores.push_back({cpu});
  std::ranges::sort(cores, {}, &CpuSet::front);
  return cores;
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

std::vector<hwloc_obj*> ObjectsOf(const Hwloc& hwloc, hwloc_obj_type_t type) {
  std::vector<hwloc_obj*> objects;
  hwloc_obj* object = hwloc_get_next_obj_by_type(hwloc.get(), type, nullptr);
  while (object != nullptr) {
    objects.push_back(object);
    object = hwloc_get_next_obj_by_type(hwloc.get(), type, object);
  }
  return objects;
}

CpuSet CpusOf(const hwloc_obj* object) {
  CpuSet cpus;
  for (int cpu = hwloc_bitmap_first(object->cpuset); cpu >= 0; cpu = hwloc_bitmap_next(object->cpuset, cpu)) {
    cpus.InsertNumber(cpu);
  }
  return cpus;
}

Machine CpuTopologyOf(const Hwloc& hwloc) {
  const CpuSet online = CpusOf(hwloc_get_root_obj(hwloc.get()));
  Machine machine;
  machine.sockets = Groups<SocketId>(hwloc, HWLOC_OBJ_PACKAGE);
  if (machine.sockets.empty()) machine.sockets = {Socket{.id = SocketId{0}, .cpus = online}};
  if (const CpuSet lost = online - machine.Cpus(); !lost.empty()) {
    Fail("the kernel gives no socket for the online CPUs {}", lost.ToString());
  }
  machine.l3_groups = Groups<CacheId>(hwloc, HWLOC_OBJ_L3CACHE);
  machine.cores = Cores(hwloc, online);
  return machine;
}

}  // namespace topology
