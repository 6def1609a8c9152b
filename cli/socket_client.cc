#include "cli/socket_client.h"

#include "agent/settings.h"
#include "base/error.h"
#include "io/http/listeners.h"
#include "kube/client/blocking_client.h"

namespace agent {

std::optional<Path> FindAgent(const Path& given) {
  if (!given.empty()) return given;
  for (const Path& path : {Path(kSystemSocket), UserSocket()}) {
    if (!path.empty() && MayExist(path)) return path;
  }
  return std::nullopt;
}

kube::Json AskAgent(const Path& socket, std::string_view target) {
  CheckSocketPath(socket);
  const kube::HttpReply reply = Fetch({.url = fmt::format("http://localhost{}", target), .unix_socket = socket});
  if (reply.status == 0) {
    Fail("cannot ask the agent at {}: {}; check that `cnr-agent run` is running, and that you may use its socket",
         socket.string(), reply.failure);
  }
  return WithContext("the agent at " + socket.string(), [&] {
    kube::Json body = kube::Json::Parse(reply.body);
    if (!reply.Ok()) Fail("{}", body["message"].String());
    return body;
  });
}

}  // namespace agent
