#include "kube/kubelet/features.h"

#include <optional>
#include <vector>

#include "base/text.h"
#include "kube/kubelet/config.h"

namespace kube {
namespace {

// The 34 of "v1.34.3-eks-1".
std::optional<int> MinorVersion(std::string_view version) {
  const std::vector<std::string_view> parts = Split(version, '.');
  if (parts.size() < 2 || (parts[0] != "v1" && parts[0] != "1")) return std::nullopt;
  return ParseInteger<int>(parts[1]);
}

KubeletFeatures::Release ReleaseOf(std::string_view version) {
  if (version.empty()) return KubeletFeatures::Release::kUnstated;
  const std::optional<int> minor = MinorVersion(version);
  const bool modelled = minor && *minor >= kOldestModelledMinor && *minor <= kNewestModelledMinor;
  return modelled ? KubeletFeatures::Release::kModelled : KubeletFeatures::Release::kUnmodelled;
}

}  // namespace

KubeletFeatures FeaturesOf(std::string_view version, const StringMap& feature_gates) {
  const int minor = MinorVersion(version).value_or(kNewestModelledMinor);
  const auto gate = [&](std::string_view name, bool by_default) {
    return feature_gates.contains(name) ? IsOn(feature_gates, name) : by_default;
  };
  return {.release = ReleaseOf(version),
          .pod_level_resources = gate("PodLevelResources", minor >= 34),
          .pod_level_managers = gate(kPodLevelManagersGate, false),
          .beta_cache_alignment = minor >= 34};
}

}  // namespace kube
