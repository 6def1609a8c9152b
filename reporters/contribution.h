// What a reporter that does not work from the snapshot alone has to say.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/health.h"
#include "cnr/report.h"

namespace reporters {

// For one file or message, and for all outside content together. etcd takes 1.5 MiB for the whole object.
inline constexpr size_t kMaxOutsideBytes = size_t{1280} << 10U;
// Annotations, and the names that ours lists, may be 256 KiB for all writers together.
inline constexpr size_t kMaxAnnotationBytes = size_t{128} << 10U;

// What outside content adds to the stored object, in bytes.
struct Weight {
  size_t all = 0;
  size_t annotations = 0;
};

// Whose reporter it is. A file or a plugin is a source of its own, so its failure never follows from another's.
enum class Origin : uint8_t { kBuiltIn, kFile, kPlugin };

struct Contribution {
  std::string name;  // Of its reporter, such as "headroom" or "file:site.yaml".
  Origin origin = Origin::kBuiltIn;
  Health health;
  std::shared_ptr<const cnr::Report> report;  // Null if it has nothing to say. While it fails, its last good one.
  std::optional<Weight> weight;               // Set for outside content, which is checked before it is merged.
  std::string note;                           // Why it says nothing, where that is no failure.
};

// One that has nothing to give but its failure.
Contribution Failing(std::string name, Origin origin, const Problem& problem);

// Makes outside content the contribution's report. Fails, leaving it as it was, if that alone is over a limit.
void SetOutsideContent(cnr::Report report, Contribution& contribution);

}  // namespace reporters
