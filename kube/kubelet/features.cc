#include "kube/kubelet/features.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "kube/kubelet/config.h"
#include "kube/objects/node_features.h"

namespace kube {
namespace {

struct Version {
  int minor = 0;
  int patch = 0;
};

// The 34 and the 3 of "v1.34.3-eks-1".
std::optional<Version> ParseVersion(std::string_view version) {
  const std::vector<std::string_view> parts = Split(version.substr(0, version.find_first_of("-+")), '.');
  if (parts.size() < 2 || (parts[0] != "v1" && parts[0] != "1")) return std::nullopt;
  const std::optional<int> minor = ParseInteger<int>(parts[1]);
  if (!minor) return std::nullopt;
  return Version{.minor = *minor, .patch = parts.size() > 2 ? ParseInteger<int>(parts[2]).value_or(0) : 0};
}

Version VersionOrDefault(std::string_view version) {
  return ParseVersion(version).value_or(Version{.minor = version.empty() ? kUnstatedMinor : kNewestModelledMinor});
}

KubeletFeatures::Release ReleaseOf(std::string_view version) {
  using Release = KubeletFeatures::Release;
  if (version.empty()) return Release::kUnstated;
  const int minor = ParseVersion(version).value_or(Version()).minor;
  if (minor < kOldestModelledMinor || minor > kNewestModelledMinor) return Release::kUnmodelled;
  return minor <= kNewestCheckedMinor ? Release::kChecked : Release::kFromSourceAlone;
}

}  // namespace

bool IsModelledGate(std::string_view name) {
  static constexpr auto kGates = std::to_array<std::string_view>(
      {"PodLevelResources", "PodLevelResourceManagers", "InPlacePodLevelResourcesVerticalScaling",
       "PodLevelResourcesFixDefaulting", "DRAExtendedResource", "DRANodeAllocatableResources", "NodeDeclaredFeatures",
       "TaintTolerationComparisonOperators", kRestartAllContainers, kUserNamespacesOnHostNetwork, kBindMountOptions});
  return std::ranges::count(kGates, name) > 0;
}

KubeletFeatures FeaturesOf(std::string_view version, const StringMap& feature_gates, const StringMap& node_labels) {
  const Version parsed = VersionOrDefault(version);
  const int minor = parsed.minor;
  const bool openshift = node_labels.contains("node.openshift.io/os_id");
  const auto gate = [&](std::string_view name, bool by_default) {
    if (!IsModelledGate(name)) FailInternal("the gate {} is read, but would not be published", name);
    return feature_gates.contains(name) ? IsOn(feature_gates, name) : by_default;
  };
  KubeletFeatures features{.release = ReleaseOf(version)};

  features.pod_level_resources = gate("PodLevelResources", minor >= 34);
  features.pod_level_managers = features.pod_level_resources && gate("PodLevelResourceManagers", false);
  features.pod_level_resize = gate("InPlacePodLevelResourcesVerticalScaling", minor >= 36);
  features.full_pod_level_defaulting = gate("PodLevelResourcesFixDefaulting", minor >= 37);
  features.resize_counts_by_pod = minor >= 37;

  features.beta_cache_alignment = minor >= 34;
  features.capped_cpu_shares = minor >= 37;
  // OpenShift has taken this change back into its 1.35.
  features.device_hints_on_own_nodes = minor >= 36 || (openshift && minor == 35 && parsed.patch >= 6);
  features.dra_backs_extended_resources = gate("DRAExtendedResource", minor >= 36);

  features.declares_features = gate("NodeDeclaredFeatures", minor >= 36);
  if (minor >= 35) features.known_features.emplace_back(kRestartAllContainers);
  if (minor >= 36) features.known_features.emplace_back(kUserNamespacesOnHostNetwork);
  if (minor >= 37) features.known_features.emplace_back(kBindMountOptions);
  // Each is named after its gate.
  if (gate(kRestartAllContainers, minor >= 36)) features.gated_features.emplace_back(kRestartAllContainers);
  for (const char* name : {kUserNamespacesOnHostNetwork, kBindMountOptions}) {
    if (gate(name, false)) features.gated_features.emplace_back(name);
  }
  features.compares_taint_values = gate("TaintTolerationComparisonOperators", false);
  features.node_name_filter_first = minor >= 37;
  features.more_safe_tcp_sysctls = minor >= 37;
  return features;
}

std::vector<std::string> GatesNewerThan(std::string_view version, const StringMap& feature_gates) {
  const std::initializer_list<std::pair<const char*, int>> first_minors = {{"DRAExtendedResource", 34},
                                                                           {"NodeDeclaredFeatures", 35},
                                                                           {"TaintTolerationComparisonOperators", 35},
                                                                           {kRestartAllContainers, 35},
                                                                           {"PodLevelResourceManagers", 36}};
  std::vector<std::string> newer;
  for (const auto& [gate, first] : first_minors) {
    if (feature_gates.contains(gate) && VersionOrDefault(version).minor < first) newer.emplace_back(gate);
  }
  return newer;
}

void CheckVersion(std::string_view version) {
  if (!ParseVersion(version))
    Fail("\"{}\" is not a version of Kubernetes, such as v1.{}", Excerpt(version), kNewestCheckedMinor);
}

std::string DoubtAboutVersion(std::string_view version) {
  using Release = KubeletFeatures::Release;
  const Release release = ReleaseOf(version);
  if (release == Release::kFromSourceAlone) {
    return fmt::format("kubelet {} is modelled from its source alone: the model has not been run against a real 1.{}",
                       Excerpt(version), ParseVersion(version)->minor);
  }
  if (release != Release::kUnmodelled) return "";
  return fmt::format("kubelet {} is not modelled: the model knows 1.{} to 1.{}, and goes by the nearest of those",
                     Excerpt(version), kOldestModelledMinor, kNewestModelledMinor);
}

}  // namespace kube
