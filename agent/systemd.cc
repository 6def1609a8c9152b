#include "agent/systemd.h"

#include <sys/socket.h>
#include <systemd/sd-daemon.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace agent {

UniqueFd ActivatedSocket() {
  const int count = sd_listen_fds(1);
  if (count <= 0) return {};
  if (count > 1 || sd_is_socket_unix(SD_LISTEN_FDS_START, SOCK_STREAM, 1, nullptr, 0) <= 0)
    Fail({.cause = "systemd must pass one listening Unix socket",
          .fix = "give the socket unit a single ListenStream=PATH"});
  return UniqueFd(SD_LISTEN_FDS_START);
}

ServiceManager::ServiceManager(io::Loop& loop) : loop_(loop) {
  uint64_t microseconds = 0;
  if (sd_watchdog_enabled(1, &microseconds) <= 0) return;
  interval_ = Duration(std::max<int64_t>(static_cast<int64_t>(microseconds / 2000), 1));
  Feed();
}

void ServiceManager::SetStatus(const std::string& line) {
  if (line == status_) return;
  status_ = line;
  sd_notify(0, ("READY=1\nSTATUS=" + Printable(Excerpt(line, 300))).c_str());
}

void ServiceManager::Reloading() {
  status_.clear();
  sd_notify(0, "RELOADING=1");
}

void ServiceManager::Stopping() {
  status_.clear();
  sd_notify(0, "STOPPING=1");
}

void ServiceManager::Feed() {
  sd_notify(0, "WATCHDOG=1");
  timer_ = loop_.After(interval_, [this] { Feed(); });
}

}  // namespace agent
