// The messages of kube-scheduler's extender protocol: k8s.io/kube-scheduler/extender/v1/types.go.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/format/json.h"
#include "kube/objects/pod.h"

namespace extender {

// A pod that has no node yet.
struct UnboundPod {
  std::string name_space;
  std::string name;
  std::string uid;
  std::string nominated_node;
  bool turned_away = false;              // cnr-scheduler has tried it, and has found no node.
  std::shared_ptr<const kube::Pod> pod;  // Null if it cannot be read.
  Problem problem;                       // Why not.
};

// Fails only if the object has no name or UID.
UnboundPod ReadUnboundPod(JsonView object);

struct NodesRequest {
  UnboundPod pod;
  std::vector<std::string> nodes;
};

struct BindRequest {
  std::string name_space;
  std::string name;
  std::string uid;
  std::string node;
};

struct Victims {
  std::vector<std::string> uids;
  int64_t budget_violations = 0;
};
using VictimsByNode = std::map<std::string, Victims>;

struct PreemptRequest {
  UnboundPod pod;
  VictimsByNode victims;
};

// Each fails as bad input, naming the member.
NodesRequest ReadNodesRequest(JsonView json);  // Of filter and prioritize.
BindRequest ReadBindRequest(JsonView json);
PreemptRequest ReadPreemptRequest(JsonView json);

// It points into the request, and to reasons that must outlive it.
struct FilterAnswer {
  using Failures = std::vector<std::pair<std::string_view, std::string_view>>;  // Node and reason.

  std::vector<std::string_view> passed;
  Failures failed;        // The scheduler may preempt there.
  Failures unresolvable;  // It will not.
};

Json ToJson(const FilterAnswer& answer);
Json ToJson(const VictimsByNode& victims);
// Of filter and bind. Empty is success.
Json ErrorJson(std::string_view error);

}  // namespace extender
