#pragma once

#include <cstdint>

#include "io/http/http.h"

namespace reporters {

// Whether a plugin has one of the two methods for reporting, as far as its answers show.
//
// A server refuses an unknown method on the call's headers alone, and the reason is then easily lost. On a busy node
// that can happen every time, so such a refusal counts as UNIMPLEMENTED until the method gives some other answer.
class PluginMethod {
 public:
  void OnMessage();
  void OnCallEnded(const io::HttpReply& reply);

  bool SeemsMissing() const { return state_ == State::kProbablyMissing || IsMissing(); }
  bool IsMissing() const { return state_ == State::kMissing; }

 private:
  enum class State : uint8_t { kUnknown, kPresent, kProbablyMissing, kMissing };

  State state_ = State::kUnknown;
};

}  // namespace reporters
