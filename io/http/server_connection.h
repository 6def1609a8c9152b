#pragma once

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <memory>
#include <string>

#include "io/http/server_limits.h"
#include "io/http/server_messages.h"

namespace io {

// One client of a server. It reads requests and writes answers, and leaves every decision to its owner. All calls are
// on the server's thread.
//
//   Reading ──▶ AwaitingAnswer ──▶ Writing ──▶ Reading, if the client keeps the connection
//    │ ▲ │
//    │ │ └─ a request that is not valid ──▶ Writing ──▶ Draining
//    ▼ │
//   AwaitingTurn, once for a large body               Any state can end in Closed.
class ServerConnection : public std::enable_shared_from_this<ServerConnection> {
 public:
  // Asio's default executor hides its type, which costs copies and indirect calls in every step of a request.
  using Executor = boost::asio::io_context::executor_type;
  using Socket = boost::asio::generic::stream_protocol::socket::rebind_executor<Executor>::other;
  using Timer = boost::asio::steady_timer::rebind_executor<Executor>::other;

  enum class State : uint8_t { kReading, kAwaitingTurn, kAwaitingAnswer, kWriting, kDraining, kClosed };

  class Owner {
   public:
    virtual ~Owner() = default;
    // The owner calls GiveTurn when the rest of the body may be read.
    virtual void OnLargeBody(ClientId client) = 0;
    // The owner calls Answer, at once or later.
    virtual void OnRequest(ClientId client, Request request) = 0;
    // The answer or refusal is written, and nothing of that request is in memory any more.
    virtual void OnAnswered(ClientId client) = 0;
    // The last call.
    virtual void OnClosed(ClientId client) = 0;
  };

  ServerConnection(ClientId id, Socket socket, const ServerLimits& limits, Owner& owner);
  ServerConnection(const ServerConnection&) = delete;
  ServerConnection& operator=(const ServerConnection&) = delete;
  ~ServerConnection();

  void Start() { BeginRequest(); }
  void GiveTurn();
  void Answer(Response response);
  void Close();

  State state() const { return state_; }
  Instant last_heard() const { return last_heard_; }
  // Whether nobody is left to read an answer. A client that has only stopped sending is still there.
  bool ClientHasGone();

 private:
  struct Exchange;
  using Step = void (ServerConnection::*)();

  void BeginRequest();
  void ReadMore();
  void OnRead(const boost::system::error_code& error);
  void ContinueRequest();
  void HandOverRequest();
  void Refuse(Response response);
  void Write(std::string head, std::string body, Step then);
  void EndExchange();
  void BeginDraining();
  void Drain();
  void RestartDeadline();

  ClientId id_;
  Socket socket_;
  Duration patience_;
  size_t body_bytes_;
  Owner& owner_;
  Timer deadline_;
  State state_ = State::kReading;
  Instant last_heard_ = std::chrono::steady_clock::now();
  std::unique_ptr<Exchange> exchange_;  // Beast's part, which is slow to compile.
};

}  // namespace io
