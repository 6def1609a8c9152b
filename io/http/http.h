#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/loop.h"

namespace io {

// The peer is always verified: by `pinned_key` if there is one, else against `authorities`, else against the system's.
struct Tls {
  std::string authorities;  // These three are in PEM.
  std::string certificate;
  std::string key;
  std::string pinned_key;  // "sha256//" and that hash of the peer's public key, in base64.
};

struct HttpRequest {
  std::string method = "GET";
  std::string url;
  std::vector<std::string> headers;
  std::string body;
  Tls tls;
  std::string dial_host;                 // If set, connect here and verify the URL's host.
  std::optional<std::string> proxy;      // Unset follows the environment; empty means none.
  std::string unix_socket;               // If set, connect here, without TLS.
  bool http2 = false;                    // On a Unix socket only.
  bool compressed = false;               // The server may compress the body. `max_bytes` is of what comes out.
  size_t max_bytes = size_t{64} << 20U;  // Of the body, or of what a stream has yet to hand over.
  Duration timeout = std::chrono::seconds(10);
  // If set, gets the body of a 200 reply piece by piece, starting with an empty piece when the reply begins.
  // `timeout` is then the longest silence.
  std::function<void(std::string_view)> on_data;
};

struct HttpReply {
  long status = 0;                             // 0 if no whole reply came.
  std::string failure;                         // Why none came, in words that stay the same on a retry.
  bool untrusted = false;                      // The failure is the peer's certificate.
  std::map<std::string, std::string> headers;  // Trailers too. Names are in lower case.
  std::string body;
  bool no_credentials = false;  // The failure is that the sender had none, so that nothing was sent.
  // The failure is that a live HTTP/2 peer ended the call on its headers alone. If it gave a reason, that is lost:
  // libcurl 7.88 drops an answer that comes before the request's body has been sent.
  bool refused_unread = false;

  bool Ok() const { return status >= 200 && status < 300; }
};

using ReplyHandler = std::function<void(HttpReply)>;

class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  // Calls back once, from the loop. Redirects are not followed. The result must not outlive the transport.
  [[nodiscard]] virtual Pending Send(HttpRequest request, ReplyHandler on_reply) = 0;
};

}  // namespace io
