// What a service says to systemd. Without systemd, none of it does anything.
#pragma once

#include <string>

#include "base/files.h"
#include "io/loop.h"

namespace agent {

// The socket that systemd has opened for us; invalid if there is none.
UniqueFd ActivatedSocket();

class ServiceManager {
 public:
  // Feeds the watchdog from `loop`, so that it goes hungry when the loop is stuck.
  explicit ServiceManager(io::Loop& loop);

  // Also says that the start or reload is complete.
  void SetStatus(const std::string& line);
  void Reloading();
  void Stopping();

 private:
  void Feed();

  io::Loop& loop_;
  Duration interval_{};
  std::string status_;
  io::Pending timer_;
};

}  // namespace agent
