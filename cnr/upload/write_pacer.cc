#include "cnr/upload/write_pacer.h"

namespace cnr {

void WritePacer::DesiredChanged() { updates_ = {Part::kObject, Part::kStatus}; }

void WritePacer::FoundRight(Part part) {
  updates_.erase(part);
  if (completing_ == part) completing_.reset();
}

Duration WritePacer::Wait(Part part, Instant now) const {
  if (completing_ == part) return Duration::zero();
  return IsUpdate(part) ? update_limit_.Wait(now) : repair_limit_.Wait(now);
}

WritePacer::Write WritePacer::Begin(Part part, bool creates) {
  const Write write{.part = part, .creates = creates, .is_update = IsUpdate(part)};
  // Now and not on the answer, since a change that comes in between is a further update.
  updates_.erase(part);
  return write;
}

void WritePacer::Accepted(const Write& write, Instant now) {
  if (completing_ != write.part) {
    io::RateLimit& limit = write.is_update ? update_limit_ : repair_limit_;
    limit.Count(now);
  }
  completing_.reset();
  // A new object lacks its status, and a condition that has left the status must leave the annotation too.
  const bool updates_status = write.is_update && write.part == Part::kStatus;
  if (write.creates || updates_status) completing_ = OtherPart(write.part);
}

void WritePacer::Refused(const Write& write) {
  if (write.is_update) updates_.insert(write.part);
}

}  // namespace cnr
