// What the uploader and `prune` need to know of a kind of object. Three forms of one object go by these names:
//
//   desired  What we have to say, and nothing else.
//   live     What the API server has, with what other writers have put in.
//   target   The fields that we write, each as it should be, given the other two.
#pragma once

#include <string>

#include "base/format/json.h"
#include "kube/objects/api_resource.h"

namespace cnr {

// The name under which the API server records our writes.
inline constexpr const char* kFieldManager = "cnr-agent";

struct DesiredObject {
  Json object;
  std::string node_uid;
  // With either, what the live object has of it is the last good value, and stays.
  bool allocations_unknown = false;
  bool policy_unknown = false;
};

// A kind of object of which each node has one, under its own name. The functions are pure, and fail on a live object
// that is not of the kind's format.
struct ObjectKind {
  const char* name;
  kube::Resource resource;
  // Ours put in, ours that are no longer desired taken out, and other writers' kept. A field that should be absent is
  // there as null.
  Json (*target)(JsonView live, const DesiredObject& desired);
  // Whether it shows a trace of the agent's writing.
  bool (*has_ours)(JsonView live);
  // The target that shows none.
  Json (*withdrawn_target)(JsonView live);
  // Whether anything is left once that target is written. The object is then another writer's too, and must stay.
  bool (*has_others)(JsonView live, JsonView withdrawn_target);
};

}  // namespace cnr
