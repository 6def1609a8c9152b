#pragma once

#include <optional>
#include <set>

#include "base/time.h"
#include "cnr/upload/patcher.h"
#include "io/pacing.h"

namespace cnr {

// Says how soon each part of the object may be written, which depends on why it differs:
//
//   update  What we desire has changed. Four go at once, and then one every 100 ms.
//   repair  Another writer has undone ours. Twelve go at once, and then one every 5 s, so two agents cannot race.
//
// A write that completes the one before it neither waits nor counts. Only writes that the server accepts count.
class WritePacer {
 public:
  struct Write {
    Part part = Part::kObject;
    bool creates = false;
    bool is_update = false;
  };

  // From now on a difference in either part is an update, until that part has been written or found right.
  void DesiredChanged();
  void FoundRight(Part part);

  bool IsUpdate(Part part) const { return updates_.contains(part); }
  // Zero if it may go now.
  Duration Wait(Part part, Instant now) const;

  // Hand the result to one of the two below, once the server has answered.
  Write Begin(Part part, bool creates);
  void Accepted(const Write& write, Instant now);
  void Refused(const Write& write);

 private:
  std::set<Part> updates_;
  std::optional<Part> completing_;
  io::RateLimit update_limit_{4, Duration(100)};
  io::RateLimit repair_limit_{12, std::chrono::seconds(5)};
};

}  // namespace cnr
