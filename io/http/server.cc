#include "io/http/server.h"

#include <algorithm>
#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/error.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <list>
#include <optional>
#include <thread>

#include "base/error.h"
#include "base/format/json.h"
#include "base/text.h"

namespace io {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;
using Stream = asio::generic::stream_protocol;

constexpr size_t kMaxClients = 64;
constexpr int kMaxLargeBodies = 4;
constexpr size_t kMaxHeaderBytes = 8192;
// For a client to send a whole request, idle time before it included, or to read an answer.
constexpr std::chrono::seconds kPatience(60);
// For a client to send a large body while another waits to.
constexpr std::chrono::seconds kLongestTurn(2);

class Connection;
using Connections = std::list<Connection*>;  // The longest unheard from comes first.

// What the connections share.
struct Service {
  SocketServer::Handler handler;
  bool (*is_slow)(const Request&);
  Connections connections;
  int large_bodies = 0;                     // Being read, waiting or being answered.
  std::optional<asio::thread_pool> worker;  // Started by the first slow request.
};

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Stream::socket socket, Service& service)
      : socket_(std::move(socket)),
        deadline_(socket_.get_executor()),
        pause_(socket_.get_executor()),
        service_(service),
        all_(service.connections),
        place_(all_.insert(all_.end(), this)) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    GiveUpTurn();
    if (socket_.is_open()) all_.erase(place_);
  }

  void NextRequest() {
    parser_.emplace();
    parser_->body_limit(kMaxBodyBytes);
    parser_->header_limit(kMaxHeaderBytes);
    parser_->eager(true);
    continued_ = false;
    GiveUpTurn();
    RestartDeadline();
    Parse();
  }

  void Close() {
    if (socket_.is_open()) all_.erase(place_);
    error_code ignored;
    std::ignore = socket_.close(ignored);
  }

 private:
  void RestartDeadline() {
    deadline_.expires_after(kPatience);
    deadline_.async_wait([weak = weak_from_this()](const error_code& error) {
      if (const auto self = weak.lock(); self && !error) self->Close();
    });
  }

  void Read(void (Connection::*then)()) {
    socket_.async_read_some(input_.prepare(kMaxHeaderBytes),
                            [self = shared_from_this(), then](const error_code& error, size_t size) {
                              if (error || !self->socket_.is_open()) return;
                              self->all_.splice(self->all_.end(), self->all_, self->place_);
                              self->input_.commit(size);
                              (self.get()->*then)();
                            });
  }

  void Write(std::string text, void (Connection::*then)()) {
    output_ = std::move(text);
    asio::async_write(socket_, asio::buffer(output_),
                      [self = shared_from_this(), then](const error_code& error, size_t) {
                        self->output_ = std::string();
                        if (!error) (self.get()->*then)();
                      });
  }

  void Parse() {
    if (!parser_) return;
    auto& parser = *parser_;
    error_code error;
    while (input_.size() > 0 && !parser.is_done() && !error) input_.consume(parser.put(input_.data(), error));
    if (error == http::error::body_limit || input_.size() > kMaxBodyBytes) {
      Refuse(413, "the body is larger than the limit of 1 MiB");
    } else if (error && error != http::error::need_more) {
      Refuse(error == http::error::header_limit ? 431 : 400, "not a valid HTTP request: " + error.message());
    } else if (parser.is_done()) {
      Answer(parser.release());
    } else if (parser.is_header_done() && parser.get().count(http::field::expect) > 0 &&
               !std::exchange(continued_, true)) {
      Write("HTTP/1.1 100 Continue\r\n\r\n", &Connection::Parse);
    } else if (parser.get().body().size() > kSmallBodyBytes && !TakeTurn()) {
      pause_.expires_after(std::chrono::milliseconds(10));
      pause_.async_wait([self = shared_from_this()](const error_code& /*error*/) {
        if (self->socket_.is_open()) self->Parse();
      });
    } else {
      Read(&Connection::Parse);
    }
  }

  // Only a few large bodies are in memory at once. The other clients wait with theirs unread.
  bool TakeTurn() {
    const auto now = std::chrono::steady_clock::now();
    if (!has_turn_ && service_.large_bodies == kMaxLargeBodies) {
      const auto dawdler = std::ranges::find_if(all_, [now](const Connection* other) {
        return other->has_turn_ && other->reading_since_ && now - *other->reading_since_ > kLongestTurn;
      });
      if (dawdler != all_.end()) (*dawdler)->Dismiss();
    }
    if (!has_turn_ && service_.large_bodies < kMaxLargeBodies) {
      has_turn_ = true;
      reading_since_ = now;
      ++service_.large_bodies;
    }
    return has_turn_;
  }

  void Dismiss() {
    GiveUpTurn();
    Close();
  }

  void GiveUpTurn() {
    if (std::exchange(has_turn_, false)) --service_.large_bodies;
  }

  void Answer(http::request<http::string_body> message) {
    const std::string_view target = message.target();
    const size_t mark = std::min(target.find('?'), target.size());
    const bool head = message.method() == http::verb::head;
    const bool keep_alive = message.keep_alive();
    Request request{.method = head ? "GET" : std::string(message.method_string()),
                    .path = std::string(target.substr(0, mark)),
                    .query = std::string(target.substr(std::min(mark + 1, target.size()))),
                    .body = std::move(message.body())};
    // The time that we take is not held against the client.
    deadline_.cancel();
    reading_since_.reset();
    if (!service_.is_slow(request)) {
      Send(Handle(request), head, keep_alive);
      return;
    }
    if (!service_.worker) service_.worker.emplace(1);
    asio::post(*service_.worker, [self = shared_from_this(), request = std::move(request), head, keep_alive]() mutable {
      Response response = self->Handle(request);
      // The connection must end on its own thread, so the worker keeps no reference.
      const auto executor = self->socket_.get_executor();
      asio::post(executor, [self = std::move(self), response = std::move(response), head, keep_alive] {
        self->Send(response, head, keep_alive);
      });
    });
  }

  Response Handle(const Request& request) const {
    try {
      return service_.handler(request);
    } catch (const std::exception& error) {
      return ErrorResponse(500, error.what());
    }
  }

  void Send(const Response& response, bool head, bool keep_alive) {
    RestartDeadline();
    Write(Head(response, keep_alive).append(head ? std::string_view() : response.body),
          keep_alive ? &Connection::NextRequest : &Connection::Close);
  }

  void Refuse(unsigned status, std::string_view message) {
    const Response response = ErrorResponse(status, message);
    Write(Head(response, false) + response.body, &Connection::Drain);
  }

  // A client that is still sending would get a broken pipe, and never read why it was refused.
  void Drain() {
    error_code ignored;
    std::ignore = socket_.shutdown(Stream::socket::shutdown_send, ignored);
    input_.clear();
    parser_.reset();
    GiveUpTurn();
    Read(&Connection::Drain);
  }

  static std::string Head(const Response& response, bool keep_alive) {
    return fmt::format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: {}\r\n{}\r\n",
                       response.status, std::string_view(http::obsolete_reason(http::int_to_status(response.status))),
                       response.content_type, response.body.size(), keep_alive ? "keep-alive" : "close",
                       response.allow.empty() ? "" : fmt::format("Allow: {}\r\n", response.allow));
  }

  Stream::socket socket_;
  asio::steady_timer deadline_;
  asio::steady_timer pause_;
  Service& service_;
  Connections& all_;
  Connections::iterator place_;
  boost::beast::flat_buffer input_;
  std::optional<http::request_parser<http::string_body>> parser_;
  bool continued_ = false;
  bool has_turn_ = false;
  std::optional<std::chrono::steady_clock::time_point> reading_since_;  // A large body.
  std::string output_;
};

}  // namespace

class SocketServer::Listener {
 public:
  Listener(UniqueFd listening, Handler handler, bool (*is_slow)(const Request&))
      : service_{std::move(handler), is_slow} {
    // Asio does not look at the family of a socket that is already open.
    acceptor_.assign(Stream(AF_UNSPEC, 0), listening.release());
    Accept();
    thread_ = std::thread([this] { context_.run(); });
  }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() {
    context_.stop();
    thread_.join();
    service_.worker.reset();
  }

 private:
  void Accept() {
    acceptor_.async_accept([this](const error_code& error, Stream::socket socket) {
      if (error) {  // Out of descriptors, which trying again at once would not mend.
        pause_.expires_after(std::chrono::milliseconds(100));
        pause_.async_wait([this](const error_code& /*error*/) { Accept(); });
        return;
      }
      // Idle clients must not lock out new ones.
      if (service_.connections.size() >= kMaxClients) service_.connections.front()->Close();
      std::make_shared<Connection>(std::move(socket), service_)->NextRequest();
      Accept();
    });
  }

  Service service_;
  asio::io_context context_{1};
  asio::basic_socket_acceptor<Stream> acceptor_{context_};
  asio::steady_timer pause_{context_};
  std::thread thread_;
};

SocketServer::SocketServer(UniqueFd listening, Handler handler, bool (*is_slow)(const Request&))
    : listener_(std::make_unique<Listener>(std::move(listening), std::move(handler), is_slow)) {}

SocketServer::~SocketServer() = default;

Response JsonResponse(const Json& body) { return {.body = body.Dump() + "\n"}; }

Response ErrorResponse(unsigned status, std::string_view message) {
  Response response = JsonResponse(Json::Object().Add("message", Printable(message)));
  response.status = status;
  return response;
}

}  // namespace io
