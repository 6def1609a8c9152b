#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/format/json.h"

namespace cnr {

// The two requests that change an object: one for its metadata and spec, one for its status.
enum class Part : uint8_t { kObject, kStatus };

inline Part OtherPart(Part part) { return part == Part::kObject ? Part::kStatus : Part::kObject; }

// Makes merge patches. It remembers what the server made of each field that it did not store as sent, so that a
// pruned or defaulted field is not sent again and again.
class Patcher {
 public:
  // The fields of that part of `target` that `live` lacks, guarded by its resourceVersion. Null if there are none.
  Json Patch(Part part, JsonView live, JsonView target) const;

  // `stored` is the server's answer to a write of that part of `target`.
  void Learn(Part part, JsonView target, JsonView stored);

  // The server will not let us change the owners of `live` to those of `target`. They are not sent again.
  void LeaveOwners(JsonView live, JsonView target);

 private:
  struct Alteration {
    Json sent;
    Json stored;
  };

  // Whether sending `wanted` would only leave `current` there once more.
  bool WouldStoreAgain(const std::string& path, JsonView wanted, JsonView current) const;

  std::map<std::string, Alteration> alterations_;  // By the field's path, such as "status.resources".
};

}  // namespace cnr
