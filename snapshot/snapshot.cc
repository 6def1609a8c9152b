#include "snapshot/snapshot.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>

namespace snapshot {

const Health* HealthOf(const Snapshot& snapshot, Source source) {
  const auto found = std::ranges::find(snapshot.sources, source, &SourceHealth::source);
  return found == snapshot.sources.end() ? nullptr : &found->health;
}

Problem WhyIncomplete(const Snapshot& snapshot) {
  for (const auto& [source, health] : snapshot.sources) {
    // The Node's watch can work and yet find no such Node.
    if (!health.last_success || (source == Source::kNode && !snapshot.node)) return health.error.Within(NameOf(source));
  }
  return {};
}

kube::KubeletFeatures FeaturesOf(const Snapshot& snapshot) {
  const StringMap& gates = snapshot.kubelet_config->feature_gates;
  if (!snapshot.node) return kube::FeaturesOf("", gates);
  return kube::FeaturesOf(snapshot.node->kubelet_version, gates, snapshot.node->labels);
}

std::optional<WallTime> ReadAt(const Snapshot& snapshot) {
  if (snapshot.imagined) return std::nullopt;
  WallTime oldest = snapshot.taken;
  for (const auto& [source, health] : snapshot.sources) {
    // A watch that works is current however long it has been quiet. The kubelet cannot be watched.
    const bool current = health.error.empty() && source != Source::kKubelet;
    if (!current && health.last_success) oldest = std::min(oldest, *health.last_success);
  }
  return oldest;
}

namespace {

// Each resource has a plugin of its own there, so memory alone says nothing of the CPUs.
bool KatalystHasPlacedCpus(const Snapshot& snapshot, const kube::Pod& pod) {
  const auto allocation = snapshot.katalyst.find(pod.uid);
  if (allocation == snapshot.katalyst.end()) return false;
  bool has_cpus = false;
  for (const auto& [numa, amounts] : allocation->second) {
    if (snapshot.machine->FindNuma(numa) == nullptr) return false;
    has_cpus = has_cpus || amounts.contains(kube::kCpu);
  }
  return has_cpus;
}

std::string DoubtAboutBoundPods(const Snapshot& snapshot, bool only_unseen) {
  if (!snapshot.kubelet) return "";
  std::map<std::string_view, std::string> names;  // By UID.
  for (const auto& pod : snapshot.pods) {
    if (kube::IsBoundByKatalyst(*pod) && !(only_unseen && KatalystHasPlacedCpus(snapshot, *pod)))
      names[pod->uid] = pod->FullName();
  }
  for (const kube::Holder& holder : snapshot.kubelet->holders) {
    if (names.contains(holder.uid) && !kube::CpusOf(holder).empty()) names.erase(holder.uid);
  }
  if (names.empty()) return "";
  return fmt::format(
      "CPUs that show as free may be pinned by Katalyst's own allocator: the kubelet has given none to the "
      "numa_binding pod {}{}",
      std::ranges::min(names | std::views::values),
      names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "");
}

}  // namespace

std::string PinnedElsewhere(const Snapshot& snapshot) { return DoubtAboutBoundPods(snapshot, /*only_unseen=*/false); }

std::string PinnedUnseen(const Snapshot& snapshot) {
  const std::string doubt = DoubtAboutBoundPods(snapshot, /*only_unseen=*/true);
  return doubt.empty() || snapshot.katalyst_problem.empty() ? doubt : doubt + "; " + snapshot.katalyst_problem.Text();
}

}  // namespace snapshot
