#include "estimator/admission/cpu_layout.h"

#include <map>

namespace estimator {
namespace {

using topology::CpuSet;
using Units = std::vector<CpuLayout::Unit>;

void Add(Units& units, const CpuSet& cpus) {
  if (!cpus.empty()) units.push_back({cpus, cpus.size()});
}

void Link(Units& wholes, const Units& parts) {
  for (CpuLayout::Unit& whole : wholes) {
    for (size_t i = 0; i < parts.size(); ++i) {
      if (whole.cpus.CountCommon(parts[i].cpus) > 0) whole.parts.push_back(i);
    }
  }
}

// The kubelet takes a cache that is as large as its NUMA node for no cache at all, and uses the socket's id instead.
Units Caches(const topology::Machine& machine) {
  std::map<unsigned, CpuSet> by_id;
  CpuSet cached;
  for (const topology::L3Cache& cache : machine.l3_groups) {
    for (const topology::NumaNode& node : machine.numa_nodes) {
      if (cache.cpus.size() == node.cpus.size()) continue;
      by_id[Number(cache.id)] |= cache.cpus & node.cpus;
      cached |= cache.cpus & node.cpus;
    }
  }
  for (const topology::Socket& socket : machine.sockets) by_id[Number(socket.id)] |= socket.cpus - cached;
  Units caches;
  for (const auto& [id, cpus] : by_id) Add(caches, cpus);
  return caches;
}

}  // namespace

CpuLayout::CpuLayout(const topology::Machine& machine) : caches(Caches(machine)), cpus(machine.Cpus().size()) {
  for (const topology::Socket& socket : machine.sockets) Add(outer, socket.cpus);
  for (const topology::NumaNode& node : machine.numa_nodes) Add(inner, node.cpus);
  for (const CpuSet& core : machine.cores) Add(cores, core);
  numa_outside = outer.size() >= inner.size();
  if (numa_outside) outer.swap(inner);
  Link(outer, inner);
  Link(inner, cores);
}

}  // namespace estimator
