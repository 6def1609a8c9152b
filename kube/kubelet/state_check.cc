#include "kube/kubelet/state_check.h"

#include <fmt/core.h>

#include <string>

namespace kube {
namespace {

const char* StaticOrOff(bool is_static) { return is_static ? "static" : "off"; }

std::string PolicyChange(bool in_file, bool configured) {
  if (in_file == configured) return "";
  return fmt::format("it was written with the manager {}, and the configuration has it {}", StaticOrOff(in_file),
                     StaticOrOff(configured));
}

std::string CpuChange(const CpuFile& file, const topology::Machine& machine,
                      const std::optional<KubeletConfig>& config) {
  if (config && config->static_cpus != file.is_static) return PolicyChange(file.is_static, config->static_cpus);
  if (!file.is_static) return "";
  topology::CpuSet held;
  for (const auto& [uid, containers] : file.entries) held |= TotalOf(containers).cpus;
  for (const auto& [uid, pool] : file.pools) held |= pool.cpus;
  const topology::CpuSet known = held | file.shared_pool;
  if (const auto offline = known - machine.Cpus(); !offline.empty())
    return fmt::format("it has the CPUs {}, which are not online", offline.ToString());
  if (!config || config->reserved_cpus.empty()) return "";
  if (const auto taken = held & config->reserved_cpus; !taken.empty())
    return fmt::format("pods hold the CPUs {}, which are now reserved", taken.ToString());
  // The reserved ones are missing too under strict-cpu-reservation, and under OpenShift's workload partitioning.
  const topology::CpuSet added = machine.Cpus() - known - config->reserved_cpus;
  return added.empty() ? "" : fmt::format("it lacks the CPUs {}, which are online", added.ToString());
}

std::string MemoryChange(const MemoryFile& file, const topology::Machine& machine,
                         const std::optional<KubeletConfig>& config) {
  if (config && config->static_memory != file.is_static) return PolicyChange(file.is_static, config->static_memory);
  if (!file.is_static) return "";
  if (file.installed.size() != machine.numa_nodes.size())
    return fmt::format("it has {} NUMA nodes, and the machine has {}", file.installed.size(),
                       machine.numa_nodes.size());
  for (const auto& [id, installed] : file.installed) {
    const topology::NumaNode* node = machine.FindNuma(id);
    if (node == nullptr) return fmt::format("it has the NUMA node {}, which the machine lacks", id);
    const ResourceList capacity = CapacityOf(*node);
    for (const auto& [resource, before] : installed) {
      if (const Quantity now = AmountOf(capacity, resource); now != before)
        return fmt::format("NUMA node {} had {} of {} when it was written, and now has {}", id, before.ToString(),
                           resource, now.ToString());
      if (!config) continue;
      const auto reserved = config->reserved_memory.find(id);
      const Quantity now =
          reserved == config->reserved_memory.end() ? Quantity() : AmountOf(reserved->second, resource);
      const Quantity then = AmountOf(file.system_reserved.at(id), resource);
      if (now != then)
        return fmt::format("reservedMemory had {} of {} on NUMA node {} when it was written, and now has {}",
                           then.ToString(), resource, id, now.ToString());
    }
  }
  return "";
}

Problem Refusal(const char* file, const std::string& change) {
  return {
      .cause = fmt::format("a kubelet that starts refuses {}: {}", file, change),
      .fix = fmt::format("undo that change, or drain the node, stop the kubelet, remove {} and start it again", file)};
}

}  // namespace

Problem WhyStateWouldBeRefused(const StateFiles& files, const topology::Machine& machine,
                               const std::optional<KubeletConfig>& config) {
  if (const std::string change = CpuChange(files.cpu, machine, config); !change.empty())
    return Refusal("cpu_manager_state", change);
  if (const std::string change = MemoryChange(files.memory, machine, config); !change.empty())
    return Refusal("memory_manager_state", change);
  return {};
}

}  // namespace kube
