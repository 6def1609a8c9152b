#include "kube/kubelet/config_check.h"

#include <fmt/format.h>

#include "tests/unit/support/nodes.h"

namespace kube {
namespace {

std::string StartRefusals(const char* version, const std::string& keys) {
  const Json file = Yaml(fmt::format("{{cpuManagerPolicy: static, reservedSystemCPUs: '0', {}}}", keys));
  return fmt::to_string(
      fmt::join(WhyKubeletWouldNotStart(ReadKubeletConfig(file.View()), version, MachineOf({})), "; "));
}

TEST(ConfigCheck, NamesCpuOptionsThatAKubeletRefuses) {
  const std::string by_socket = "cpuManagerPolicyOptions: {align-by-socket: 'true'}";
  const std::string alpha = ", featureGates: {CPUManagerPolicyAlphaOptions: true}";
  EXPECT_EQ(StartRefusals("v1.36", by_socket + alpha), "");
  EXPECT_EQ(StartRefusals("v1.36", by_socket), "align-by-socket needs the feature gate CPUManagerPolicyAlphaOptions");
  EXPECT_EQ(StartRefusals("v1.36", by_socket + alpha + ", topologyManagerPolicy: single-numa-node"),
            "align-by-socket and single-numa-node exclude each other");
  EXPECT_EQ(
      StartRefusals("v1.36",
                    "cpuManagerPolicyOptions: {full-pcpus-only: 'true', distribute-cpus-across-cores: 'true'}" + alpha),
      "full-pcpus-only and distribute-cpus-across-cores exclude each other");
}

TEST(ConfigCheck, NamesAGateOfALaterRelease) {
  EXPECT_EQ(StartRefusals("v1.36", "featureGates: {PodLevelResourceManagers: true}"), "");
  EXPECT_EQ(StartRefusals("", "featureGates: {PodLevelResourceManagers: true}"),
            "its release does not have the feature gate PodLevelResourceManagers");
}

}  // namespace
}  // namespace kube
