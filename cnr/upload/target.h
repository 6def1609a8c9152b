// Fits our report into an object that others write too.
#pragma once

#include <string>

#include "base/format/json.h"

namespace cnr {

// What we want the object to say.
struct Wish {
  Json object;  // Our report alone, from ToJson.
  std::string node_uid;
  bool allocations_unknown = false;  // As in Report.
  bool policy_unknown = false;       // The stored one is then the last good value.
  bool withdrawing = false;          // The object is to keep no trace of us.
};

// The fields that we write, each as it should be given the `live` object: ours put in, ours that are no longer
// reported taken out, and other writers' kept. A field that should be absent is there as null. Pure.
Json Target(JsonView live, const Wish& wish);

// The stored list with the Node in it, so that the garbage collector removes both together.
Json OwnerReferences(JsonView live, const Wish& wish);

}  // namespace cnr
