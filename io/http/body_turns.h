#pragma once

#include <deque>
#include <map>
#include <optional>

#include "io/http/server_limits.h"

namespace io {

// Lets only a few clients have a large body in memory at once, in the order in which they asked. A turn lasts until the
// request is answered, but a client may hold up the others only briefly while it is still sending.
class BodyTurns {
 public:
  struct Dismissal {
    ClientId client;
    Instant due;
  };

  explicit BodyTurns(const ServerLimits& limits) : turns_(limits.large_bodies), longest_turn_(limits.longest_turn) {}

  // Puts the client at the end of the line.
  void Ask(ClientId client) { line_.push_back(client); }
  // Gives a free turn to the first in line, if there are both.
  std::optional<ClientId> GrantNext(Instant now);
  // Its body is whole, so the rest of its turn is our time and not its own.
  void FinishSending(ClientId client);
  // Ends its turn or its wait, if it has either.
  void Leave(ClientId client);

  // Who must give way if it is still sending then. Nothing while nobody waits.
  std::optional<Dismissal> NextDismissal() const;

 private:
  size_t turns_;
  Duration longest_turn_;
  std::map<ClientId, std::optional<Instant>> sending_since_;  // Of each that has a turn; nothing once it has finished.
  std::deque<ClientId> line_;
};

}  // namespace io
