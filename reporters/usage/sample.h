// What the kernel's counters said at one time, and the use that two such samples show.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/time.h"
#include "snapshot/snapshot.h"

namespace reporters {

struct CpuTicks {
  int64_t idle = 0;
  int64_t all = 0;
};

struct NumaMemory {
  topology::Bytes total = 0;      // Without hugepages.
  topology::Bytes used = 0;       // The working set: all but free memory and inactive file cache.
  topology::Bytes available = 0;  // Free, or held by caches that the kernel can drop.
};

struct PodCounters {
  int64_t cpu_microseconds = 0;
  std::map<topology::NumaId, topology::Bytes> memory;  // Without file cache.
};

struct Sample {
  Instant at;
  std::map<topology::CpuId, CpuTicks> cpus;
  std::map<topology::NumaId, NumaMemory> memory;
  // The percentage of time in which some task waited. Nothing on a kernel without PSI.
  std::optional<double> cpu_stall;
  std::optional<double> memory_stall;
  // The pages scanned because the machine, and not a cgroup, was short of memory. Read only while tasks wait for it.
  std::optional<int64_t> pages_scanned;
  std::map<std::string, PodCounters> pods;  // By the kubelet's UID. One whose cgroup was not read is missing.
};

struct Load {
  double cpus = 0;
  topology::Bytes memory = 0;

  Load& operator+=(const Load& other) {
    cpus += other.cpus;
    memory += other.memory;
    return *this;
  }
};
using LoadByNuma = std::map<topology::NumaId, Load>;

// The time between two samples. All three must outlive it.
class Interval {
 public:
  Interval(const snapshot::Snapshot& of, const Sample& first, const Sample& second);

  // How many of these CPUs were busy on average. One that was not measured counts as busy.
  double Busy(const topology::CpuSet& cpus) const;
  // Whether all of them were measured.
  bool Covers(const topology::CpuSet& cpus) const { return measured_.Includes(cpus); }
  // The CPUs that no pod holds for itself.
  const topology::CpuSet& shared_cpus() const { return shared_cpus_; }
  // For a pod that LoadOf has a load for.
  bool IsPinned(const kube::Pod& pod) const { return pinned_.contains(pod.uid); }

  // Nothing if it is not in both samples. A cgroup does not say where its CPU time went, so that is put on the CPUs
  // that the pod may use, in proportion to how busy they were.
  std::optional<LoadByNuma> LoadOf(const kube::Pod& pod) const;

  const snapshot::Snapshot& snapshot;
  const Sample& before;
  const Sample& after;

 private:
  std::map<topology::CpuId, double> busy_;
  topology::CpuSet measured_;
  topology::CpuSet shared_cpus_;
  std::map<std::string_view, topology::CpuSet> pinned_;  // By UID.
  std::map<topology::NumaId, double> shared_busy_;
};

}  // namespace reporters
