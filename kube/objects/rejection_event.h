// The Event in which an agent explains why its kubelet has rejected a pod. The agent writes it, and `why` reads it.
#pragma once

#include <cstdint>
#include <string>

#include "base/format/fwd.h"
#include "base/time.h"
#include "kube/objects/api_resource.h"

namespace kube {

inline constexpr Resource kEvents{"", "v1", "events"};
inline constexpr const char* kEventSource = "cnr-agent";

// One for all the pods of an owner that one node has rejected for one reason. It stands on the newest of them.
struct RejectionEvent {
  std::string name_space;
  std::string owner;   // Such as "ReplicaSet/db-5d4f", or "Pod/db" for a pod that has no controller.
  std::string reason;  // The kubelet's.
  std::string node;
  std::string pod;
  std::string pod_uid;
  std::string explanation;
  int64_t count = 0;
  WallTime first;
  WallTime last;
};

// It stays the same as the Event is counted up.
std::string NameOf(const RejectionEvent& event);

// Also good as a merge patch of an earlier state.
Json ToJson(const RejectionEvent& event);
RejectionEvent ReadRejectionEvent(JsonView json);

}  // namespace kube
