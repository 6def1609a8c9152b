#include "agent/node_locks.h"

#include "agent/settings.h"

namespace agent {

NodeLocks::NodeLocks(const Path& socket) : folder_(socket.parent_path()), socket_(socket.string() + ".lock") {}

bool NodeLocks::TryTakePublishing() {
  if (!publishing_) publishing_.emplace(folder_ / kPublisherLock);
  return publishing_->TryTake();
}

void NodeLocks::ReopenRemoved() {
  socket_.ReopenIfRemoved();
  if (publishing_) publishing_->ReopenIfRemoved();
}

}  // namespace agent
