#include "sources/uevents.h"

#include <linux/netlink.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace sources {

UniqueFd OpenUevents() {
  UniqueFd fd(socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_KOBJECT_UEVENT));
  const sockaddr_nl kernel_events{.nl_family = AF_NETLINK, .nl_groups = 1};
  if (!fd || bind(fd.get(), reinterpret_cast<const sockaddr*>(&kernel_events), sizeof kernel_events) != 0) return {};
  return fd;
}

bool ConcernsHardware(std::string_view uevent) {
  const std::string_view path = uevent.substr(uevent.find('@') + 1);
  return path.starts_with("/devices/") && !path.starts_with("/devices/virtual/");
}

bool ReceiveHardwareEvent(const UniqueFd& uevents) {
  std::array<char, 512> start{};
  const ssize_t size = recv(uevents.get(), start.data(), start.size() - 1, 0);
  if (size < 0) return errno == ENOBUFS;
  return ConcernsHardware(start.data());
}

}  // namespace sources
