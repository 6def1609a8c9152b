#include "kube/snapshot.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace kube {

std::string PinnedElsewhere(const Snapshot& snapshot) {
  std::set<std::string> names;
  for (const auto& pod : snapshot.pods) {
    if (!pod->numa_binding || !pod->acknowledged || pod->finished || !snapshot.kubelet) continue;
    const auto has_cpus = [&](const Holder& holder) { return holder.uid == pod->uid && !holder.holding.cpus.empty(); };
    if (std::ranges::none_of(snapshot.kubelet->holders, has_cpus)) names.insert(pod->FullName());
  }
  if (names.empty()) return "";
  return fmt::format(
      "CPUs that show as free may be pinned by Katalyst's own allocator: the kubelet has given none to the "
      "numa_binding pod {}{}",
      *names.begin(), names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "");
}

}  // namespace kube
