#include "reporters/usage/sample.h"

#include <algorithm>

namespace reporters {

Interval::Interval(const snapshot::Snapshot& of, const Sample& first, const Sample& second)
    : snapshot(of), before(first), after(second), shared_cpus_(of.machine->Cpus()) {
  for (const auto& [cpu, ticks] : after.cpus) {
    const auto earlier = before.cpus.find(cpu);
    if (earlier == before.cpus.end() || ticks.all <= earlier->second.all) continue;
    const double idle =
        static_cast<double>(ticks.idle - earlier->second.idle) / static_cast<double>(ticks.all - earlier->second.all);
    busy_[cpu] = std::clamp(1 - idle, 0.0, 1.0);
    measured_.Insert(cpu);
  }
  for (size_t i = 0; snapshot.kubelet && i < snapshot.kubelet->holders.size(); ++i) {
    const kube::Holder& holder = snapshot.kubelet->holders[i];
    topology::CpuSet cpus = kube::CpusOf(holder);
    shared_cpus_ -= cpus;
    // Most samples are for pressure alone, and have no pod whose load must be placed.
    if (!cpus.empty() && !after.pods.empty()) pinned_[holder.uid] = std::move(cpus);
  }
  for (const topology::NumaNode& node : snapshot.machine->numa_nodes)
    shared_busy_[node.id] = Busy(node.cpus & shared_cpus_ & measured_);
}

double Interval::Busy(const topology::CpuSet& cpus) const {
  double sum = 0;
  for (const topology::CpuId cpu : cpus) sum += measured_.Contains(cpu) ? busy_.at(cpu) : 1;
  return sum;
}

std::optional<LoadByNuma> Interval::LoadOf(const kube::Pod& pod) const {
  const auto first = before.pods.find(pod.KubeletUid());
  const auto second = after.pods.find(pod.KubeletUid());
  const auto span = std::chrono::duration<double, std::micro>(after.at - before.at).count();
  if (first == before.pods.end() || second == after.pods.end() || span <= 0) return std::nullopt;
  const double cpus =
      static_cast<double>(std::max<int64_t>(second->second.cpu_microseconds - first->second.cpu_microseconds, 0)) /
      span;
  const auto pinned = pinned_.find(pod.uid);
  LoadByNuma load;
  double weights = 0;
  for (const topology::NumaNode& node : snapshot.machine->numa_nodes) {
    const topology::CpuSet usable = node.cpus & (pinned == pinned_.end() ? shared_cpus_ : pinned->second);
    // Ticks are coarse, so CPUs that ran the pod may all seem idle.
    const double busy = pinned == pinned_.end() ? shared_busy_.at(node.id) : Busy(usable);
    const double weight = usable.empty() ? 0 : busy + 1e-6;
    load[node.id].cpus = weight;
    weights += weight;
  }
  for (auto& [id, share] : load) share.cpus = weights > 0 ? cpus * share.cpus / weights : 0;
  for (const auto& [id, bytes] : second->second.memory) {
    if (load.contains(id)) load[id].memory = bytes;
  }
  return load;
}

}  // namespace reporters
