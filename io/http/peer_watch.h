#pragma once

#include <functional>

#include "base/files.h"
#include "io/loop.h"

namespace io {

// Tells when the gRPC server on a Unix socket has gone. A killed one leaves its socket behind, so no file shows it.
class PeerWatch {
 public:
  PeerWatch(Loop& loop, std::function<void()> on_gone) : loop_(loop), on_gone_(std::move(on_gone)) {}

  // Opens a connection that asks for nothing, unless one is open. Returns whether one is.
  bool Watch(const Path& path);
  bool connected() const { return static_cast<bool>(socket_); }

 private:
  void Drain();

  Loop& loop_;
  std::function<void()> on_gone_;
  UniqueFd socket_;
  Pending readable_;
};

}  // namespace io
