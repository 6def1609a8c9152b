// The parts of an object's metadata that are the same for every kind.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "base/format/json.h"
#include "cnr/upload/object_kind.h"

namespace cnr {

// The live list of owners with the Node in it, so that the garbage collector removes both together.
Json OwnerReferences(JsonView live, const DesiredObject& desired);

// Whether the API server's record of who wrote what has us for the field at that path.
bool WeWrote(JsonView live, std::initializer_list<std::string_view> path);

// The field manager other than ours that wrote last. Empty if there is none.
std::string LastOtherWriter(JsonView live);

}  // namespace cnr
