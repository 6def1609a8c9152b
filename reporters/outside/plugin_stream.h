#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/http/grpc.h"
#include "io/pacing.h"

namespace reporters {

// Takes a plugin's stream apart, and holds it to 50 messages a second after a burst of 400.
class PluginStreamReader {
 public:
  // The newest message that these bytes complete, since each replaces those before it. Fails on a flood, and on a
  // message that is compressed or too large.
  std::optional<std::string> Add(std::string_view data, Instant now);
  // Forgets a half-read message, but not how much has been sent.
  void NextStream() { frames_ = {}; }

 private:
  io::GrpcFrames frames_;
  io::RateLimit traffic_{400, Duration(20)};
};

}  // namespace reporters
