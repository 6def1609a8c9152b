#include "io/http/server_connection.h"

#include <fmt/core.h>
#include <poll.h>

#include <array>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <optional>
#include <tuple>

namespace io {
namespace {

namespace http = boost::beast::http;
using boost::system::error_code;

// Nothing if the client has gone, or the fault is the connection's and not the request's.
std::optional<Response> RefusalFor(const error_code& error, size_t body_bytes) {
  const bool of_http = error.category() == error_code(http::error::body_limit).category();
  if (!of_http || error == http::error::end_of_stream || error == http::error::partial_message) return std::nullopt;
  if (error == http::error::body_limit || error == http::error::buffer_overflow)
    return ErrorResponse(413, fmt::format("the body is larger than the limit of {} MiB", body_bytes >> 20U));
  return ErrorResponse(error == http::error::header_limit ? 431 : 400, "not a valid HTTP request: " + error.message());
}

// Written by hand: with Beast's message and serialiser, /healthz took about a fifth longer in `./dev bench fit`.
// All of it is our own text, so nothing needs escaping.
std::string HeadOf(const Response& response, bool keep_alive) {
  const std::string_view reason = http::obsolete_reason(http::int_to_status(response.status));
  return fmt::format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: {}\r\n{}\r\n",
                     response.status, reason, response.content_type, response.body.size(),
                     keep_alive ? "keep-alive" : "close",
                     response.allow.empty() ? "" : fmt::format("Allow: {}\r\n", response.allow));
}

}  // namespace

struct ServerConnection::Exchange {
  struct Output {
    std::string head;
    std::string body;
  };

  boost::beast::flat_buffer input{kMaxBodyBytes};  // It may hold the start of the next request too.
  std::optional<http::request_parser<http::string_body>> parser;
  std::optional<Output> output;
  bool told_to_continue = false;
  bool has_turn = false;
  bool wants_head_only = false;
  bool keep_alive = false;
};

ServerConnection::ServerConnection(ClientId id, Socket socket, const ServerLimits& limits, Owner& owner)
    : id_(id),
      socket_(std::move(socket)),
      patience_(limits.patience),
      body_bytes_(limits.body_bytes),
      owner_(owner),
      deadline_(socket_.get_executor()),
      exchange_(std::make_unique<Exchange>()) {
  // Beast reads no more at a time than there is room for.
  exchange_->input.reserve(kMaxHeaderBytes);
}

ServerConnection::~ServerConnection() = default;

void ServerConnection::BeginRequest() {
  auto& parser = exchange_->parser.emplace();
  parser.header_limit(kMaxHeaderBytes);
  parser.body_limit(body_bytes_);
  parser.eager(true);  // A body that came with its header needs no second step.
  exchange_->told_to_continue = false;
  exchange_->has_turn = false;
  RestartDeadline();
  ReadMore();
}

void ServerConnection::ReadMore() {
  state_ = State::kReading;
  http::async_read_some(socket_, exchange_->input, *exchange_->parser,
                        [self = shared_from_this()](const error_code& error, size_t /*size*/) { self->OnRead(error); });
}

void ServerConnection::OnRead(const error_code& error) {
  if (state_ == State::kClosed) return;
  last_heard_ = std::chrono::steady_clock::now();
  if (!error) {
    ContinueRequest();
  } else if (auto refusal = RefusalFor(error, body_bytes_)) {
    Refuse(std::move(*refusal));
  } else {
    Close();
  }
}

void ServerConnection::ContinueRequest() {
  const auto& parser = *exchange_->parser;
  if (parser.is_done()) {
    HandOverRequest();
  } else if (parser.is_header_done() && parser.get().count(http::field::expect) > 0 && !exchange_->told_to_continue) {
    exchange_->told_to_continue = true;
    Write("HTTP/1.1 100 Continue\r\n\r\n", "", &ServerConnection::ContinueRequest);
  } else if (parser.get().body().size() > kSmallBodyBytes && !exchange_->has_turn) {
    state_ = State::kAwaitingTurn;
    owner_.OnLargeBody(id_);
  } else {
    ReadMore();
  }
}

void ServerConnection::GiveTurn() {
  exchange_->has_turn = true;
  ReadMore();
}

void ServerConnection::HandOverRequest() {
  http::request<http::string_body> message = exchange_->parser->release();
  exchange_->wants_head_only = message.method() == http::verb::head;
  exchange_->keep_alive = message.keep_alive();
  state_ = State::kAwaitingAnswer;
  // The time that we take is not held against the client.
  deadline_.cancel();
  Request request;
  try {
    request = MakeRequest(exchange_->wants_head_only ? "GET" : std::string(message.method_string()), message.target(),
                          std::move(message.body()));
  } catch (const Error& error) {
    Answer(ErrorResponse(error));
    return;
  }
  owner_.OnRequest(id_, std::move(request));
}

void ServerConnection::Answer(Response response) {
  std::string head = HeadOf(response, exchange_->keep_alive);
  if (exchange_->wants_head_only) response.body.clear();
  Write(std::move(head), std::move(response.body), &ServerConnection::EndExchange);
  RestartDeadline();  // Setting a timer is a system call, which the answer need not wait for.
}

void ServerConnection::Refuse(Response response) {
  exchange_->parser.reset();
  std::string head = HeadOf(response, /*keep_alive=*/false);
  Write(std::move(head), std::move(response.body), &ServerConnection::BeginDraining);
}

void ServerConnection::Write(std::string head, std::string body, Step then) {
  state_ = State::kWriting;
  const auto& output = exchange_->output.emplace(Exchange::Output{std::move(head), std::move(body)});
  const std::array parts = {boost::asio::buffer(output.head), boost::asio::buffer(output.body)};
  boost::asio::async_write(socket_, parts, [self = shared_from_this(), then](const error_code& error, size_t /*size*/) {
    self->exchange_->output.reset();
    if (error) self->Close();
    if (self->state_ != State::kClosed) (self.get()->*then)();
  });
}

void ServerConnection::EndExchange() {
  owner_.OnAnswered(id_);
  if (exchange_->keep_alive) {
    BeginRequest();
  } else {
    Close();
  }
}

// Were we to close, a client that is still sending would get a broken pipe, and never read why it was refused.
void ServerConnection::BeginDraining() {
  state_ = State::kDraining;
  owner_.OnAnswered(id_);
  error_code ignored;
  std::ignore = socket_.shutdown(Socket::shutdown_send, ignored);
  Drain();
}

void ServerConnection::Drain() {
  exchange_->input.clear();
  socket_.async_read_some(exchange_->input.prepare(kMaxHeaderBytes),
                          [self = shared_from_this()](const error_code& error, size_t /*size*/) {
                            if (error) self->Close();
                            if (self->state_ != State::kClosed) self->Drain();
                          });
}

void ServerConnection::RestartDeadline() {
  deadline_.expires_after(patience_);
  deadline_.async_wait([weak = weak_from_this()](const error_code& error) {
    if (const auto self = weak.lock(); self && !error) self->Close();
  });
}

void ServerConnection::Close() {
  if (state_ == State::kClosed) return;
  // The owner may hold the last reference.
  const auto self = shared_from_this();
  state_ = State::kClosed;
  error_code ignored;
  std::ignore = socket_.close(ignored);
  owner_.OnClosed(id_);
}

bool ServerConnection::ClientHasGone() {
  // With no event asked for, only a hang-up or an error is reported.
  pollfd watched{.fd = socket_.native_handle()};
  return poll(&watched, 1, 0) > 0;
}

}  // namespace io
