#include "io/http/server.h"

#include <algorithm>
#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <deque>
#include <map>
#include <optional>
#include <thread>
#include <vector>

#include "io/http/body_turns.h"
#include "io/http/server_connection.h"

namespace io {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using Stream = asio::generic::stream_protocol;

constexpr Duration kAcceptRetry(100);

struct SlowRequest {
  ClientId client;
  Request request;
};

}  // namespace

// Decides who is let in, whose body is read and who is answered next. All but Handle runs on the server's thread.
class HttpServer::Dispatcher final : public ServerConnection::Owner {
 public:
  Dispatcher(UniqueFd listening, Service service, const ServerLimits& limits)
      : service_(std::move(service)), limits_(limits), turns_(limits) {
    // Asio does not look at the family of a socket that is already open.
    acceptor_.assign(Stream(AF_UNSPEC, 0), listening.release());
    Accept();
    thread_ = std::thread([this] { context_.run(); });
  }
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;
  ~Dispatcher() override {
    context_.stop();
    thread_.join();
    worker_.reset();
  }

  void OnLargeBody(ClientId client) override {
    turns_.Ask(client);
    GrantTurns();
  }

  void OnRequest(ClientId client, Request request) override {
    turns_.FinishSending(client);
    if (service_.answer_later) {
      service_.answer_later(std::move(request), [this, client](Response response) {
        asio::post(context_,
                   [this, client, response = std::move(response)]() mutable { Deliver(client, std::move(response)); });
      });
    } else if (service_.is_slow && service_.is_slow(request)) {
      Enqueue({client, std::move(request)});
    } else {
      Deliver(client, Handle(request));
    }
  }

  void OnAnswered(ClientId client) override {
    turns_.Leave(client);
    GrantTurns();
  }

  void OnClosed(ClientId client) override {
    connections_.erase(client);
    std::erase_if(slow_queue_, [client](const SlowRequest& waiting) { return waiting.client == client; });
    turns_.Leave(client);
    GrantTurns();
  }

 private:
  void Accept() {
    acceptor_.async_accept([this](const error_code& error, ServerConnection::Socket socket) {
      if (error) {  // Out of descriptors, which trying again at once would not mend.
        accept_retry_.expires_after(kAcceptRetry);
        accept_retry_.async_wait([this](const error_code& /*error*/) { Accept(); });
        return;
      }
      MakeRoomForClient();
      const ClientId client{++clients_ever_};
      connections_[client] = std::make_shared<ServerConnection>(client, std::move(socket), limits_, *this);
      connections_[client]->Start();
      Accept();
    });
  }

  // Idle clients must not lock out new ones. One that waits for us is not idle, and the slow queue bounds those.
  void MakeRoomForClient() {
    std::vector<ServerConnection*> counted;
    for (const auto& [client, connection] : connections_) {
      if (connection->state() != ServerConnection::State::kAwaitingAnswer) counted.push_back(connection.get());
    }
    if (counted.size() >= limits_.clients) std::ranges::min(counted, {}, &ServerConnection::last_heard)->Close();
  }

  void GrantTurns() {
    while (const auto client = turns_.GrantNext(std::chrono::steady_clock::now())) connections_.at(*client)->GiveTurn();
    if (const auto next = turns_.NextDismissal()) {
      dismissal_.expires_at(next->due);
      dismissal_.async_wait([this](const error_code& error) {
        if (!error) DismissIfOverdue();
      });
    }
  }

  // The client for whom the timer was set may have finished since.
  void DismissIfOverdue() {
    const auto next = turns_.NextDismissal();
    if (next && next->due <= std::chrono::steady_clock::now()) connections_.at(next->client)->Close();
    GrantTurns();
  }

  void Enqueue(SlowRequest slow) {
    if (slow_queue_.size() >= limits_.slow_requests) CloseGoneClientsInQueue();
    if (slow_queue_.size() >= limits_.slow_requests) {
      const std::string why = fmt::format("{} slow queries are waiting already; ask again later", slow_queue_.size());
      Deliver(slow.client, ErrorResponse(503, why));
      return;
    }
    slow_queue_.push_back(std::move(slow));
    WorkOnNext();
  }

  void CloseGoneClientsInQueue() {
    std::vector<ServerConnection*> gone;
    for (const SlowRequest& waiting : slow_queue_) {
      ServerConnection& connection = *connections_.at(waiting.client);
      if (connection.ClientHasGone()) gone.push_back(&connection);
    }
    for (ServerConnection* connection : gone) connection->Close();
  }

  void WorkOnNext() {
    if (worker_busy_) return;
    CloseGoneClientsInQueue();
    if (slow_queue_.empty()) return;
    worker_busy_ = true;
    if (!worker_) worker_.emplace(1);
    asio::post(*worker_, [this, slow = std::move(slow_queue_.front())] {
      asio::post(context_, [this, client = slow.client, response = Handle(slow.request)]() mutable {
        worker_busy_ = false;
        Deliver(client, std::move(response));
        WorkOnNext();
      });
    });
    slow_queue_.pop_front();
  }

  Response Handle(const Request& request) const {
    try {
      return service_.answer(request);
    } catch (const std::exception& error) {
      return ErrorResponse(error);
    }
  }

  void Deliver(ClientId client, Response response) {
    if (const auto found = connections_.find(client); found != connections_.end())
      found->second->Answer(std::move(response));
  }

  const Service service_;
  const ServerLimits limits_;
  asio::io_context context_{1};
  asio::basic_socket_acceptor<Stream, ServerConnection::Executor> acceptor_{context_};
  ServerConnection::Timer accept_retry_{context_};
  uint64_t clients_ever_ = 0;
  std::map<ClientId, std::shared_ptr<ServerConnection>> connections_;
  BodyTurns turns_;
  ServerConnection::Timer dismissal_{context_};
  std::deque<SlowRequest> slow_queue_;
  bool worker_busy_ = false;
  std::optional<asio::thread_pool> worker_;  // Started by the first slow request.
  std::thread thread_;
};

HttpServer::HttpServer(UniqueFd listening, Service service, const ServerLimits& limits)
    : dispatcher_(std::make_unique<Dispatcher>(std::move(listening), std::move(service), limits)) {}

HttpServer::~HttpServer() = default;

}  // namespace io
