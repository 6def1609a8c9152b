#include "reporters/outside/plugin_stream.h"

#include <utility>
#include <vector>

#include "base/error.h"
#include "reporters/contribution.h"

namespace reporters {

std::optional<std::string> PluginStreamReader::Add(std::string_view data, Instant now) {
  // A message counts once, and once more for each this many bytes.
  constexpr size_t kBytesOfOneMessage = size_t{64} << 10U;
  std::vector<std::string> messages = frames_.Add(data, kMaxOutsideBytes);
  for (const std::string& message : messages) {
    if (traffic_.Wait(now) > Duration::zero())
      Fail({.cause = "it floods its stream", .fix = "send a few messages a second at most"});
    for (size_t i = 0; i <= message.size() / kBytesOfOneMessage; ++i) traffic_.Count(now);
  }
  if (messages.empty()) return std::nullopt;
  return std::move(messages.back());
}

}  // namespace reporters
