#include "agent/api/instruments.h"

namespace agent {

bool Instruments::LoopIsStuck(Instant now) {
  if (waiting_) return now - asked_.load() > std::chrono::seconds(15);
  if (now - asked_.load() < std::chrono::seconds(1)) return false;
  asked_ = now;
  waiting_ = true;
  post_([this] { waiting_ = false; });
  return false;
}

}  // namespace agent
