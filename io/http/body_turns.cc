#include "io/http/body_turns.h"

namespace io {

std::optional<ClientId> BodyTurns::GrantNext(Instant now) {
  if (line_.empty() || sending_since_.size() >= turns_) return std::nullopt;
  const ClientId next = line_.front();
  line_.pop_front();
  sending_since_[next] = now;
  return next;
}

void BodyTurns::FinishSending(ClientId client) {
  if (const auto turn = sending_since_.find(client); turn != sending_since_.end()) turn->second.reset();
}

void BodyTurns::Leave(ClientId client) {
  sending_since_.erase(client);
  std::erase(line_, client);
}

std::optional<BodyTurns::Dismissal> BodyTurns::NextDismissal() const {
  std::optional<Dismissal> first;
  if (line_.empty()) return first;
  for (const auto& [client, since] : sending_since_) {
    if (since && (!first || *since + longest_turn_ < first->due)) first = Dismissal{client, *since + longest_turn_};
  }
  return first;
}

}  // namespace io
