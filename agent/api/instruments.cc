#include "agent/api/instruments.h"

namespace agent {
namespace {

constexpr std::chrono::seconds kStuckAfter(15);
constexpr std::chrono::seconds kAskAtMostEvery(1);

}  // namespace

bool Instruments::LoopIsStuck(Instant now) {
  if (waiting_) return now - asked_.load() > kStuckAfter;
  if (now - asked_.load() < kAskAtMostEvery) return false;
  asked_ = now;
  waiting_ = true;
  post_([this] { waiting_ = false; });
  return false;
}

}  // namespace agent
