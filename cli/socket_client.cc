#include "cli/socket_client.h"

#include "agent/settings.h"
#include "base/error.h"
#include "io/http/fetch.h"
#include "io/http/listeners.h"

namespace cli {

std::optional<Path> FindAgent(const Path& given) {
  if (!given.empty()) return given;
  for (const Path& path : {Path(agent::kSystemSocket), agent::UserSocket()}) {
    if (!path.empty() && MayExist(path)) return path;
  }
  return std::nullopt;
}

Json AskAgent(const Path& socket, std::string_view target) {
  io::CheckSocketPath(socket);
  const io::HttpReply reply = io::Fetch({.url = fmt::format("http://localhost{}", target), .unix_socket = socket});
  if (reply.status == 0) {
    FailUnavailable({.cause = fmt::format("cannot ask the agent at {}: {}", socket.string(), reply.failure),
                     .fix = "check that `cnr-agent run` is running, and that you may use its socket"});
  }
  return WithContext("the agent at " + socket.string(), [&] {
    Json body = Json::Parse(reply.body);
    if (!reply.Ok()) FailUnavailable("{}", body["message"].String());
    return body;
  });
}

}  // namespace cli
