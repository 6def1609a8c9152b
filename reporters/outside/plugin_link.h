#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/files.h"
#include "io/http/http.h"
#include "io/pacing.h"
#include "reporters/outside/plugin_messages.h"
#include "reporters/outside/plugin_method.h"
#include "reporters/outside/plugin_stream.h"

namespace reporters {

// The conversation with one plugin's socket. After a failure it starts over, and it never gives up.
class PluginLink {
 public:
  enum class State : uint8_t {
    kGreeting,    // Asks what the plugin is, with backoff, until it answers.
    kReporting,   // Reads its stream and polls it side by side, since some plugins use only one. A broken stream leads
                  // back to kGreeting.
    kRefused,     // It is no reporter that we can take, and is left alone.
    kStandingBy,  // From StandBy until Restart, nothing is sent.
  };

  // They are called from the loop. None may destroy the link, or call its StandBy or Restart.
  struct Handlers {
    std::function<void(const std::string& name)> on_registered;  // Each time that it enters kReporting.
    std::function<void(std::string_view message)> on_content;
    std::function<void()> on_alive;  // A plugin that cannot be polled is still there.
    std::function<void(const Problem& problem)> on_failure;
  };

  static constexpr std::chrono::seconds kPollInterval{5};

  PluginLink(io::Loop& loop, io::Transport& transport, Path socket, Handlers handlers);

  State state() const { return state_; }
  // Each ends all calls, in any state. After Restart the plugin is greeted, and so says its content anew.
  void StandBy();
  void Restart();

 private:
  // What is known of the plugin since it last registered.
  struct Session {
    Path endpoint;
    PluginMethod stream;
    PluginMethod poll;
    bool last_poll_failed = false;
    bool streamed_since_poll = false;
    PluginStreamReader reader;
  };

  void EndCalls();
  void Greet();
  void OnGreeted(const io::HttpReply& reply);
  void Register(const PluginInfo& info);
  void OpenStream();
  void OnStreamData(std::string_view data);
  void OnStreamEnd(const io::HttpReply& reply);
  void Poll();
  void OnPolled(const io::HttpReply& reply);
  void OnPollMissing(bool follows_failure);
  void OnPollFailed(const Problem& problem);
  void StartOver(const Problem& problem, Duration delay);

  io::Loop& loop_;
  io::Transport& transport_;
  Path socket_;
  Handlers handlers_;
  State state_ = State::kGreeting;
  int unanswered_greetings_ = 0;
  io::Backoff backoff_{Duration(50), Duration(3000)};
  Session session_;
  io::Pending step_;  // The greeting or the poll, or the wait for the next.
  io::Pending notice_;
  io::Pending stream_;
};

}  // namespace reporters
