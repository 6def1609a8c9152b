#pragma once

#include <utility>

#include "io/event_loop.h"
#include "io/http/http.h"

namespace io {

// Sends one request on a loop and a connection of its own, and blocks until its reply. Not for the thread that reports.
HttpReply Fetch(HttpRequest request);

// Runs `loop` until `sender`, a Transport or anything with its Send, has the reply to `request`.
template <typename Sender>
HttpReply AwaitReply(EventLoop& loop, Sender& sender, HttpRequest request) {
  HttpReply reply;
  const Pending pending = sender.Send(std::move(request), [&](HttpReply answer) {
    reply = std::move(answer);
    loop.Stop();
  });
  loop.Run();
  return reply;
}

}  // namespace io
