#include "estimator/fit/audit.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "estimator/node/preparation.h"

namespace estimator {
namespace {

// The kubelet may be quicker than our watch, so the pod and those bound after it are taken off the node again.
snapshot::Snapshot Before(snapshot::Snapshot snapshot, const kube::Pod& pod) {
  std::set<std::string> later;
  for (const auto& other : snapshot.pods) {
    if (other->uid == pod.uid || (other->arrival > pod.arrival && other->static_uid.empty())) later.insert(other->uid);
  }
  std::erase_if(snapshot.pods, [&](const auto& other) { return later.contains(other->uid); });
  auto state = std::make_shared<kube::KubeletState>(*snapshot.kubelet);
  std::erase_if(state->holders, [&](const kube::Holder& holder) {
    if (!later.contains(holder.uid)) return false;
    const kube::Holding total = kube::TotalOf(holder);
    for (const kube::MemoryBlock& block : total.memory) kube::Release(block, state->memory);
    return true;
  });
  snapshot.kubelet = std::move(state);
  return snapshot;
}

Finding Compare(const snapshot::Snapshot& snapshot, const std::shared_ptr<const kube::Pod>& pod,
                const std::string& reason) {
  FitAnswer answer =
      Fit(MakeModel(PrepareForJudging(Before(snapshot, *pod))), {.workloads = {{.kind = "Pod", .pod = pod}}});
  const auto& predicted = answer.workloads.front().verdict.rejection;
  return {pod->FullName(), reason, (predicted ? predicted->reason : "") == reason, answer.caveats.empty(),
          std::move(answer)};
}

}  // namespace

std::vector<Finding> Audit::Observe(const std::shared_ptr<const snapshot::Snapshot>& snapshot) {
  std::vector<Finding> findings;
  std::map<std::string, Arrival> still_undecided;
  for (const auto& pod : snapshot->pods) {
    if (pod->acknowledged && undecided_.empty()) continue;
    auto known = undecided_.extract(pod->uid);
    if (!pod->admitted && pod->rejection.empty()) {
      if (known) {
        still_undecided.insert(std::move(known));
      } else if (pod->constraints && pod->static_uid.empty() && snapshot->kubelet) {
        still_undecided[pod->uid] = {pod, snapshot};
      }
      continue;
    }
    if (!known || !snapshot->kubelet) continue;
    try {
      findings.push_back(Compare(*known.mapped().snapshot, known.mapped().pod, pod->rejection));
      if (findings.back().agreed) continue;
      // Another pod may have left between the binding and the decision.
      if (Finding later = Compare(*snapshot, known.mapped().pod, pod->rejection); later.agreed)
        findings.back() = std::move(later);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kUnavailable) throw;
      continue;  // The model would not have judged it.
    }
  }
  undecided_ = std::move(still_undecided);
  return findings;
}

}  // namespace estimator
