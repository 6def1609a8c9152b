// Why a pod, or a workload's pods, wait or were rejected.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "fleet/fit/cluster_fit.h"
#include "fleet/why/subject.h"

namespace fleet {

struct PodCounts {
  int64_t running = 0;
  int64_t starting = 0;  // Bound, and neither running nor rejected yet.
  int64_t waiting = 0;   // For a node.
  int64_t rejected = 0;
  int64_t ended = 0;
};

// The pods that one node has rejected for one reason.
struct RejectedPods {
  std::string node;
  std::string reason;
  int64_t count = 0;  // Those that have since been deleted too, as far as an Event counts them.
  std::string newest_pod;
  std::string kubelet_message;                // Empty if all the pods are gone.
  std::optional<kube::RejectionEvent> event;  // The newest in which the node's agent explains it.
};

// Pods that are alike, and how one would fare in the cluster now.
struct Outlook {
  enum class Of : uint8_t { kWaitingPods, kRejectedPod, kTemplate };

  Of of = Of::kWaitingPods;
  std::vector<std::string> pods;
  std::string scheduler_message;  // May be empty.
  ClusterFit fit;
};

struct Diagnosis {
  std::string title;
  PodCounts counts;
  std::vector<RejectedPods> rejected;
  std::vector<Outlook> outlooks;
  std::vector<std::string> notes;
};

// `fleet` is called only if a pod has no place, and at most once. Eviction is advised for a pod that fits nowhere.
Diagnosis Diagnose(const Subject& subject, const std::function<const Fleet&()>& fleet, ClusterFitOptions options,
                   const Progress& progress = {});

}  // namespace fleet
