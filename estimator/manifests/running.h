// A workload that already runs counts only for the difference.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "estimator/manifests/workload.h"
#include "kube/objects/pod_selectors.h"

namespace estimator {

// Finds which of the workloads a pod belongs to. Any thread may use it.
class OwnPods {
 public:
  enum class Of : uint8_t {
    kAnyWorkload,
    kControllers,
    kExportedControllers,  // Any other manifest is asked about as something new, beside what runs.
  };
  // One pod that runs, or is about to.
  struct Found {
    size_t workload = 0;
    bool has_other_size = false;
  };

  // The workloads must outlive this.
  OwnPods(std::span<const Workload> workloads, Of which);

  std::vector<Found> Among(const kube::Pods& pods) const;

 private:
  std::span<const Workload> workloads_;
  kube::PodSelectors selectors_;
  std::map<std::string, size_t> bare_pods_;  // By full name.
};

enum class FoundOn : uint8_t { kOneNode, kAllNodes };

// Lowers what each workload wants by its pods among those found, with a warning that says so, and marks it as no longer
// exported. A DaemonSet's count is for one node, so the pods of all nodes do not lower it.
void Deduct(std::span<const OwnPods::Found> found, FoundOn where, std::span<Workload> workloads);

}  // namespace estimator
