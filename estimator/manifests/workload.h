// One pod or pod template of a manifest.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/format/fwd.h"
#include "estimator/manifests/limit_bounds.h"
#include "estimator/manifests/not_evaluated.h"
#include "kube/objects/pod.h"

namespace estimator {

class Additions;

struct Workload {
  std::string kind;
  int64_t wanted = 1;
  std::shared_ptr<const kube::Pod> pod;  // As the API server would store it, under the workload's name.
  std::string priority_class;
  std::vector<NotEvaluated> not_evaluated;
  std::vector<std::string> warnings;
  kube::Selector own_pods;  // Picks those that it runs already, in its namespace. Empty if there is no telling.
  bool exported = false;    // From a cluster.
  bool is_one_of_several_roles = false;  // Its object has other pod templates too, as a job's master and workers.
  std::shared_ptr<const std::vector<LimitBounds>> bounds;  // Of its namespace. Null if the input has none.

  // Whether the API server would take its pod, or another size of it.
  bool Allows(const kube::Pod& sized) const { return !bounds || BrokenBounds(*bounds, sized).empty(); }
  std::string Title() const { return kind + " " + pod->FullName(); }
};

// Reads `pod` with the API server's defaulting, and fails as bad input where its checks on resources would. `owner` is
// the metadata of the workload, which for a Pod is its own. An exported pod loses its binding.
Workload ReadWorkload(std::string kind, JsonView owner, JsonView pod, const StringMap& more_labels = {},
                      std::string_view default_namespace = "default", const Additions* additions = nullptr);

}  // namespace estimator
