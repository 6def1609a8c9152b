#include "io/http/listeners.h"

#include <sys/stat.h>
#include <sys/un.h>

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <functional>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace io {
namespace {

namespace asio = boost::asio;
using Stream = asio::generic::stream_protocol;

struct PortAddress {
  std::string host;  // Empty for every address.
  std::string port;
};

PortAddress ParsePortAddress(const std::string& address) {
  const size_t colon = address.rfind(':');
  if (colon == std::string::npos || ParseInteger<uint16_t>(address.substr(colon + 1)).value_or(0) == 0) {
    Fail({.cause = fmt::format("\"{}\" is not an address for metrics", Excerpt(address)),
          .fix = "write [HOST]:PORT, such as :9464"});
  }
  std::string host = address.substr(0, colon);
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  return {host, address.substr(colon + 1)};
}

// `when_bound` runs while nobody can connect yet. Throws Boost's system_error.
UniqueFd Listen(const Stream::endpoint& endpoint, const std::function<void()>& when_bound) {
  asio::io_context context;
  asio::basic_socket_acceptor<Stream> acceptor(context, endpoint.protocol());
  acceptor.set_option(asio::socket_base::reuse_address(true));
  acceptor.bind(endpoint);
  when_bound();
  acceptor.listen();
  return UniqueFd(acceptor.release());
}

}  // namespace

void CheckSocketPath(const Path& path) {
  constexpr size_t kLongest = sizeof(sockaddr_un::sun_path) - 1;
  if (path.native().size() > kLongest) Fail("the socket's path is longer than {} bytes: {}", kLongest, path.string());
}

void CheckSocketPlace(const Path& path) {
  CheckSocketPath(path);
  const auto existing = std::filesystem::symlink_status(path);
  if (exists(existing) && !is_socket(existing)) {
    Fail({.cause = fmt::format("{} exists and is not a socket", path.string()),
          .fix = "remove it, or choose another place with --socket"});
  }
}

UniqueFd ListenOnPath(const Path& path) {
  CheckSocketPlace(path);
  std::filesystem::remove(path);
  const std::string failure = "cannot make the socket " + path.string();
  try {
    return Listen(asio::local::stream_protocol::endpoint(path.native()), [&] {
      if (chmod(path.c_str(), 0660) != 0) FailWithErrno(failure);
    });
  } catch (const boost::system::system_error& error) {
    FailUnavailable("{}: {}", failure, error.code().message());
  }
}

void CheckPortAddress(const std::string& address) { ParsePortAddress(address); }

bool IsLoopbackAddress(const std::string& address) {
  try {
    return asio::ip::make_address(ParsePortAddress(address).host).is_loopback();
  } catch (const std::runtime_error&) {
    return false;
  }
}

UniqueFd ListenOnPort(const std::string& address) {
  const auto [host, port] = ParsePortAddress(address);
  // An IPv6 wildcard takes IPv4 too, where the kernel has IPv6.
  const std::vector<std::string> hosts = host.empty() ? std::vector<std::string>{"::", "0.0.0.0"} : std::vector{host};
  asio::io_context context;
  asio::ip::tcp::resolver resolver(context);
  std::string why_not;
  for (const std::string& name : hosts) {
    try {
      return Listen(resolver.resolve(name, port, asio::ip::resolver_base::numeric_service).begin()->endpoint(), [] {});
    } catch (const boost::system::system_error& error) {
      why_not = error.code().message();
    }
  }
  FailUnavailable("cannot listen on {}: {}", Excerpt(address), why_not);
}

Path PathOf(const UniqueFd& socket) {
  sockaddr_un address{};
  socklen_t size = sizeof address - 1;
  if (getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size) != 0)
    FailWithErrno("cannot get the socket's path");
  return static_cast<const char*>(address.sun_path);
}

}  // namespace io
