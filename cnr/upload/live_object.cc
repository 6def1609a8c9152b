#include "cnr/upload/live_object.h"

#include "base/text.h"

namespace cnr {

bool LiveObject::Update(JsonView object, bool deleted) {
  // A custom resource's version is its etcd revision. Were it ever no number, the latest to arrive would count.
  const auto version = ParseInteger<uint64_t>(object["metadata"]["resourceVersion"].String());
  if (version && *version < version_) return false;
  if (version == version_ && !deleted) return false;
  version_ = version.value_or(0);
  object_ = deleted ? nullptr : std::make_shared<const Json>(object);
  return true;
}

void LiveObject::Reset(JsonView object) {
  version_ = 0;
  Update(object, !object.Exists());
}

}  // namespace cnr
