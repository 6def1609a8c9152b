#pragma once

#include <string>
#include <vector>

#include "base/format/json.h"
#include "kube/objects/rejection_event.h"

namespace fleet {

// What `why` is asked about, as the API server has it: a pod, or a workload and its pods.
struct Subject {
  std::string kind;
  std::string name_space;
  std::string name;
  Json workload;  // Null for a pod.
  std::vector<Json> pods;
  std::vector<std::string> owners;           // Whose Events are about it, such as "ReplicaSet/db-5d4f".
  std::vector<std::string> earlier_owners;   // Those of them that are of a Deployment's earlier revisions.
  std::vector<kube::RejectionEvent> events;  // All that agents have written in the namespace.
  Problem events_problem;

  std::string Title() const { return kind + " " + name_space + "/" + name; }
};

}  // namespace fleet
