#include "estimator/admission/cpu_layout.h"

#include <map>

namespace estimator {
namespace {

using topology::CpuSet;
using Units = std::vector<CpuLayout::Unit>;

void AddUnit(Units& units, const CpuSet& cpus) {
  if (!cpus.empty()) units.push_back({cpus, cpus.size()});
}

void LinkParts(Units& wholes, const Units& parts) {
  for (CpuLayout::Unit& whole : wholes) {
    for (size_t i = 0; i < parts.size(); ++i) {
      if (whole.cpus.CountCommon(parts[i].cpus) > 0) whole.parts.push_back(i);
    }
  }
}

// The kubelet takes a cache that is as large as its NUMA node for no cache at all, and uses the socket's id instead.
// Mirrors getUncoreCacheID in pkg/kubelet/cm/cpumanager/topology/topology.go, where the two kinds of id share one
// range.
Units Caches(const topology::Machine& machine) {
  std::map<unsigned, CpuSet> by_number;
  CpuSet cached;
  for (const topology::L3Cache& cache : machine.l3_groups) {
    for (const topology::NumaNode& node : machine.numa_nodes) {
      if (cache.cpus.size() == node.cpus.size()) continue;
      by_number[Number(cache.id)] |= cache.cpus & node.cpus;
      cached |= cache.cpus & node.cpus;
    }
  }
  for (const topology::Socket& socket : machine.sockets) by_number[Number(socket.id)] |= socket.cpus - cached;
  Units caches;
  for (const auto& [number, cpus] : by_number) AddUnit(caches, cpus);
  return caches;
}

}  // namespace

CpuLayout::CpuLayout(const topology::Machine& machine) : caches(Caches(machine)), cpus(machine.Cpus().size()) {
  for (const topology::Socket& socket : machine.sockets) AddUnit(outer, socket.cpus);
  for (const topology::NumaNode& node : machine.numa_nodes) AddUnit(inner, node.cpus);
  for (const CpuSet& core : machine.cores) AddUnit(cores, core);
  numa_outside = outer.size() >= inner.size();
  if (numa_outside) outer.swap(inner);
  LinkParts(outer, inner);
  LinkParts(inner, cores);
}

}  // namespace estimator
