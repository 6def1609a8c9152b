#pragma once

#include <cstdint>

#include "base/time.h"
#include "io/http/http.h"
#include "io/pacing.h"
#include "kube/client/client.h"

namespace cnr {

// What to do about a write that the server has refused.
enum class Retry : uint8_t {
  kRereadNow,    // Another writer came first, which is no failure.
  kRereadLater,  // That keeps happening.
  kFailed,       // Say why, and write again later.
};

// Remembers the refusals since the last write that got through.
class WriteRetries {
 public:
  Retry AfterRefusal(long http_status, bool was_create);
  // It grows with each call, and obeys the reply's Retry-After.
  Duration NextDelay(const io::HttpReply& reply) { return kube::RetryDelay(reply, backoff_); }
  void Reset();

 private:
  int lost_races_ = 0;
  io::Backoff backoff_ = kube::ApiBackoff();
};

}  // namespace cnr
