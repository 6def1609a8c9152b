#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/files.h"
#include "io/http/grpc.h"
#include "io/pacing.h"
#include "reporters/outside/plugin_messages.h"

namespace reporters {

// The conversation with one plugin's socket: the handshake, and then its stream and polling side by side, since some
// plugins use only one. After a failure it starts over, and it never gives up. No handler may destroy it.
class PluginLink {
 public:
  struct Handlers {
    std::function<void()> on_registered;
    // Nothing means that a plugin which cannot be polled is still there.
    std::function<void(std::optional<std::string_view> message)> on_content;
    std::function<void(const std::string& error)> on_failure;
  };

  PluginLink(io::Loop& loop, io::Transport& transport, Path socket, Handlers handlers);

  // Empty until it has been registered.
  const std::string& name() const { return name_; }
  void Stop();

 private:
  void Greet();
  void OnInfo(const PluginInfo& info);
  void OpenStream();
  void OnStreamData(std::string_view data);
  void OnStreamEnd(const io::HttpReply& reply);
  void Poll();
  void OnPolled(const io::HttpReply& reply);
  void StartOver(const std::string& error, Duration delay);

  io::Loop& loop_;
  io::Transport& transport_;
  Path socket_;
  Handlers handlers_;
  std::string name_;
  Path endpoint_;
  int greetings_ = 0;
  bool streams_ = true;  // Each is false once the plugin has said that it lacks the method.
  bool polls_ = true;
  bool streamed_since_poll_ = false;
  io::GrpcFrames frames_;
  io::RateLimit traffic_;
  io::Backoff backoff_{Duration(50), Duration(3000)};
  io::Pending step_;
  io::Pending notice_;
  io::Pending stream_;
};

}  // namespace reporters
