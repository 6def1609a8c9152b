#pragma once

#include <cstdint>
#include <memory>

#include "base/format/json.h"

namespace cnr {

// The newest known state of one object. Watch events and the replies to our own writes arrive in any order.
class LiveObject {
 public:
  // Null if it does not exist.
  const std::shared_ptr<const Json>& get() const { return object_; }
  bool Exists() const { return object_ != nullptr; }
  JsonView View() const { return object_ ? object_->View() : JsonView(); }

  // Takes it, unless we have seen the same version or a newer. Returns whether it did.
  bool Update(JsonView object, bool deleted);
  // For a fresh read, which counts even if it seems older: versions start over when etcd is restored.
  void Reset(JsonView object);

 private:
  std::shared_ptr<const Json> object_;
  uint64_t version_ = 0;
};

}  // namespace cnr
