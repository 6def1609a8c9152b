#include "kube/kubelet/config_check.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "kube/kubelet/features.h"

namespace kube {
namespace {

constexpr const char* kAcrossCores = "distribute-cpus-across-cores";
constexpr const char* kAcrossNuma = "distribute-cpus-across-numa";
constexpr const char* kByCache = "prefer-align-cpus-by-uncorecache";
constexpr const char* kBySocket = "align-by-socket";

// Mirrors NewStaticPolicyOptions and ValidateStaticPolicyOptions in pkg/kubelet/cm/cpumanager/policy_options.go.
void CheckCpuOptions(const KubeletConfig& config, const topology::Machine& machine, std::vector<std::string>& reasons) {
  const auto is_on = [&](const char* option) { return IsOn(config.cpu_options, option); };
  for (const char* option : {kBySocket, kAcrossCores}) {
    if (config.cpu_options.contains(option) && !IsOn(config.feature_gates, "CPUManagerPolicyAlphaOptions"))
      reasons.push_back(fmt::format("{} needs the feature gate CPUManagerPolicyAlphaOptions", option));
  }
  constexpr std::array<std::pair<const char*, const char*>, 4> kExclusive = {{{"full-pcpus-only", kAcrossCores},
                                                                              {kAcrossNuma, kAcrossCores},
                                                                              {kByCache, kAcrossCores},
                                                                              {kByCache, kAcrossNuma}}};
  for (const auto& [one, other] : kExclusive) {
    if (is_on(one) && is_on(other)) reasons.push_back(fmt::format("{} and {} exclude each other", one, other));
  }
  if (is_on(kBySocket) && config.topology_policy == "single-numa-node")
    reasons.push_back(fmt::format("{} and single-numa-node exclude each other", kBySocket));
  if (is_on(kBySocket) && machine.sockets.size() > machine.numa_nodes.size())
    reasons.push_back(fmt::format("{} needs at least as many NUMA nodes as sockets", kBySocket));
}

}  // namespace

std::vector<std::string> WhyKubeletWouldNotStart(const KubeletConfig& config, std::string_view version,
                                                 const topology::Machine& machine) {
  std::vector<std::string> reasons;
  if (config.static_cpus) {
    if (Withheld(config, kCpu, {}).IsZero()) reasons.emplace_back("the static CPU manager needs a reserved CPU");
    CheckCpuOptions(config, machine, reasons);
  }
  for (const std::string& gate : GatesNewerThan(version, config.feature_gates))
    reasons.push_back(fmt::format("its release does not have the feature gate {}", gate));
  return reasons;
}

}  // namespace kube
