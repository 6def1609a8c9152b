#include "io/http/peer_watch.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cerrno>

namespace io {

bool PeerWatch::Watch(const Path& path) {
  if (socket_) return true;
  // HTTP/2's greeting and an empty SETTINGS frame. Without them the server hangs up after a while.
  using std::string_view_literals::operator""sv;
  constexpr std::string_view kGreeting = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0"sv;
  sockaddr_un address{.sun_family = AF_UNIX};
  path.native().copy(static_cast<char*>(address.sun_path), sizeof address.sun_path - 1);
  UniqueFd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!fd || connect(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      send(fd.get(), kGreeting.data(), kGreeting.size(), MSG_NOSIGNAL) != std::ssize(kGreeting)) {
    return false;
  }
  socket_ = std::move(fd);
  readable_ = loop_.WhenReady(socket_.get(), Loop::Direction::kRead, [this] { Drain(); });
  return true;
}

void PeerWatch::Drain() {
  std::array<char, 256> ignored;
  const ssize_t size = recv(socket_.get(), ignored.data(), ignored.size(), 0);
  if (size > 0 || (size < 0 && errno == EAGAIN)) return;
  readable_.reset();
  socket_ = {};
  on_gone_();
}

}  // namespace io
