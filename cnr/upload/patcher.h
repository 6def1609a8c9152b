#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/format/json.h"

namespace cnr {

// The two requests that change an object: one for its metadata and spec, one for its status.
enum class Part : uint8_t { kObject, kStatus };

// Makes merge patches. It remembers what the server made of each field that it did not store as sent, so that a
// pruned or defaulted field is not sent again and again.
class Patcher {
 public:
  // The fields of that part of a Target that `live` lacks, guarded by its resourceVersion. Null if there are none.
  Json Patch(Part part, JsonView live, JsonView target) const;

  // `stored` is the server's answer to a write of that part of `target`.
  void Learn(Part part, JsonView target, JsonView stored);

 private:
  using Field = std::pair<std::string, std::string>;  // With its section first.
  struct Alteration {
    Json sent;
    Json stored;
  };

  std::map<Field, Alteration> alterations_;
};

}  // namespace cnr
