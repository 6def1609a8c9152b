#include "cnr/upload/write_retries.h"

namespace cnr {

Retry WriteRetries::AfterRefusal(long http_status, bool was_create) {
  constexpr int kQuickRetries = 5;
  const bool edited = http_status == 409;
  // To a create, 404 says that the CRD is missing.
  const bool deleted = http_status == 404 && !was_create;
  if (edited || deleted) {
    ++lost_races_;
    if (lost_races_ <= kQuickRetries) return Retry::kRereadNow;
    if (edited) return Retry::kRereadLater;
  }
  lost_races_ = 0;
  return Retry::kFailed;
}

void WriteRetries::Reset() {
  lost_races_ = 0;
  backoff_.Reset();
}

}  // namespace cnr
