#include "io/http/listeners.h"

#include <netdb.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <memory>

#include "base/error.h"
#include "base/text.h"

namespace io {
namespace {

// Invalid, with errno set, on a failure.
UniqueFd Bound(const sockaddr* address, socklen_t size) {
  UniqueFd fd(socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  if (!fd || setsockopt(fd.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 || bind(fd.get(), address, size) != 0)
    return {};
  return fd;
}

}  // namespace

void CheckSocketPath(const Path& path) {
  constexpr size_t kLongest = sizeof(sockaddr_un::sun_path) - 1;
  if (path.native().size() > kLongest) Fail("the socket's path is longer than {} bytes: {}", kLongest, path.string());
}

void CheckSocketPlace(const Path& path) {
  CheckSocketPath(path);
  const auto existing = std::filesystem::symlink_status(path);
  if (exists(existing) && !is_socket(existing))
    Fail({.cause = fmt::format("{} exists and is not a socket", path.string()),
          .fix = "remove it, or choose another place with --socket"});
}

UniqueFd ListenOnPath(const Path& path) {
  CheckSocketPlace(path);
  std::filesystem::remove(path);
  sockaddr_un address{.sun_family = AF_UNIX};
  path.native().copy(static_cast<char*>(address.sun_path), sizeof address.sun_path - 1);
  UniqueFd fd = Bound(reinterpret_cast<const sockaddr*>(&address), sizeof address);
  // Nobody can connect before listen().
  if (!fd || chmod(path.c_str(), 0660) != 0 || listen(fd.get(), SOMAXCONN) != 0)
    FailWithErrno("cannot make the socket " + path.string());
  return fd;
}

std::pair<std::string, std::string> HostAndPort(const std::string& address) {
  const size_t colon = address.rfind(':');
  if (colon == std::string::npos || ParseInteger<uint16_t>(address.substr(colon + 1)).value_or(0) == 0)
    Fail({.cause = fmt::format("\"{}\" is no address for metrics", Excerpt(address)),
          .fix = "write [HOST]:PORT, such as :9464"});
  std::string host = address.substr(0, colon);
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  return {host, address.substr(colon + 1)};
}

UniqueFd ListenOnPort(const std::string& address) {
  const auto [host, port] = HostAndPort(address);
  // An IPv6 wildcard takes IPv4 too, where the kernel has IPv6.
  for (const std::string& name : host.empty() ? std::vector<std::string>{"::", "0.0.0.0"} : std::vector{host}) {
    const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (const int error = getaddrinfo(name.c_str(), port.c_str(), &hints, &found); error != 0)
      Fail("cannot listen on {}: {}", Excerpt(address), gai_strerror(error));
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
    if (UniqueFd fd = Bound(found->ai_addr, found->ai_addrlen); fd && listen(fd.get(), SOMAXCONN) == 0) return fd;
  }
  FailWithErrno("cannot listen on " + address);
}

Path PathOf(const UniqueFd& socket) {
  sockaddr_un address{};
  socklen_t size = sizeof address - 1;
  if (getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size) != 0)
    FailWithErrno("cannot get the socket's path");
  return static_cast<const char*>(address.sun_path);
}

}  // namespace io
