#include "reporters/outside/plugin_link.h"

#include <optional>
#include <utility>

#include "io/http/grpc.h"
#include "reporters/contribution.h"

namespace reporters {
namespace {

constexpr Duration kFloodPenalty = std::chrono::seconds(30);
// A socket exists a moment before its server listens, so only this many in a row are a failure.
constexpr int kGreetingsToFail = 4;

constexpr const char* kRegistration = "pluginregistration.Registration";
constexpr const char* kReporting = "reporterplugin.v1alpha1.ReporterPlugin";
constexpr const char* kNoMethod = "it has neither of the two methods for reporting";

io::HttpRequest PluginRequest(const Path& socket, const char* service, const char* method,
                              std::string_view message = "") {
  io::HttpRequest request = io::GrpcRequest(socket, fmt::format("/{}/{}", service, method), message);
  request.max_bytes = kMaxOutsideBytes;
  return request;
}

}  // namespace

PluginLink::PluginLink(io::Loop& loop, io::Transport& transport, Path socket, Handlers handlers)
    : loop_(loop), transport_(transport), socket_(std::move(socket)), handlers_(std::move(handlers)) {
  Greet();
}

void PluginLink::StandBy() {
  EndCalls();
  state_ = State::kStandingBy;
}

void PluginLink::Restart() {
  EndCalls();
  backoff_.Reset();
  Greet();
}

void PluginLink::EndCalls() {
  step_.reset();
  notice_.reset();
  stream_.reset();
  session_.reader.NextStream();
}

// With Register, mirrors GenerateRegisterPluginFunc and notifyPlugin in
// pkg/kubelet/pluginmanager/operationexecutor/operation_generator.go, which Katalyst uses too.
void PluginLink::Greet() {
  state_ = State::kGreeting;
  io::HttpRequest request = PluginRequest(socket_, kRegistration, "GetInfo");
  request.timeout = std::chrono::seconds(1);
  step_ = transport_.Send(std::move(request), [this](const io::HttpReply& reply) { OnGreeted(reply); });
}

void PluginLink::OnGreeted(const io::HttpReply& reply) {
  PluginInfo info;
  try {
    info = ParsePluginInfo(io::GrpcMessage(reply));
  } catch (const Error& error) {
    step_ = loop_.After(backoff_.Next(), [this] { Greet(); });
    ++unanswered_greetings_;
    if (unanswered_greetings_ >= kGreetingsToFail)
      handlers_.on_failure(error.problem().Within("it does not answer GetInfo"));
    return;
  }
  unanswered_greetings_ = 0;
  Register(info);
}

void PluginLink::Register(const PluginInfo& info) {
  if (info.foreign) {
    state_ = State::kRefused;
    return;
  }
  notice_ = transport_.Send(
      PluginRequest(socket_, kRegistration, "NotifyRegistrationStatus", RegistrationStatus(info.refusal.Text())),
      [](const io::HttpReply& /*reply*/) {});
  if (!info.refusal.empty()) {
    state_ = State::kRefused;
    handlers_.on_failure(info.refusal);
    return;
  }
  state_ = State::kReporting;
  session_ = {.endpoint = info.endpoint.empty() ? socket_ : socket_.parent_path() / info.endpoint};
  handlers_.on_registered(info.name);
  Poll();
}

// Mirrors remoteEndpointImpl.Run in pkg/agent/resourcemanager/fetcher/plugin/endpoint.go of katalyst-core.
void PluginLink::OpenStream() {
  io::HttpRequest request = PluginRequest(session_.endpoint, kReporting, "ListAndWatchReportContent");
  request.max_bytes = 16 * kMaxOutsideBytes;
  request.timeout = std::chrono::days(365);
  request.on_data = [this](std::string_view data) { OnStreamData(data); };
  session_.reader.NextStream();
  stream_ = transport_.Send(std::move(request), [this](const io::HttpReply& reply) { OnStreamEnd(reply); });
}

void PluginLink::OnStreamData(std::string_view data) {
  std::optional<std::string> message;
  try {
    message = session_.reader.Add(data, loop_.Now());
  } catch (const Error& error) {
    StartOver(error.problem(), kFloodPenalty);
    return;
  }
  if (!message) return;
  session_.stream.OnMessage();
  session_.streamed_since_poll = true;
  handlers_.on_content(*message);
}

// A plugin that ends its stream by itself may still be polled, and the stream is opened again at the next poll.
void PluginLink::OnStreamEnd(const io::HttpReply& reply) {
  stream_.reset();
  session_.stream.OnCallEnded(reply);
  if (session_.poll.SeemsMissing()) {
    StartOver({session_.stream.SeemsMissing() ? kNoMethod : "its stream has ended"}, backoff_.Next());
  } else if (!session_.stream.SeemsMissing() && io::IsCutOff(reply)) {
    StartOver({"its stream has broken off"}, backoff_.Next());
  }
}

// Mirrors remoteEndpointImpl.GetReportContent in the same file.
void PluginLink::Poll() {
  if (!session_.stream.IsMissing() && !stream_) OpenStream();
  session_.streamed_since_poll = false;
  step_ = transport_.Send(PluginRequest(session_.endpoint, kReporting, "GetReportContent"),
                          [this](const io::HttpReply& reply) { OnPolled(reply); });
}

void PluginLink::OnPolled(const io::HttpReply& reply) {
  step_ = loop_.After(kPollInterval, [this] {
    backoff_.Reset();
    Poll();
  });
  session_.poll.OnCallEnded(reply);
  const bool follows_failure = std::exchange(session_.last_poll_failed, false);
  if (session_.poll.SeemsMissing() && (io::IsUnimplemented(reply) || reply.refused_unread)) {
    OnPollMissing(follows_failure);
    return;
  }
  // What came on the stream meanwhile may be newer, and shows that the plugin lives.
  if (session_.streamed_since_poll) return;
  std::string_view message;
  try {
    message = io::GrpcMessage(reply);
  } catch (const Error& error) {
    OnPollFailed(error.problem().Within("it does not answer GetReportContent"));
    return;
  }
  handlers_.on_content(message);
}

// A plugin without the method is asked all the same: its refusal shows that it lives.
void PluginLink::OnPollMissing(bool follows_failure) {
  if (session_.stream.SeemsMissing()) {
    handlers_.on_failure({kNoMethod});
  } else if (follows_failure) {
    OpenStream();  // Only content ends the failure, and only a new stream makes it say its content again.
  } else {
    handlers_.on_alive();
  }
}

void PluginLink::OnPollFailed(const Problem& problem) {
  if (session_.poll.SeemsMissing()) {
    StartOver(problem, backoff_.Next());  // For a new stream, as above.
  } else {
    session_.last_poll_failed = true;
    handlers_.on_failure(problem);
  }
}

void PluginLink::StartOver(const Problem& problem, Duration delay) {
  EndCalls();
  state_ = State::kGreeting;
  step_ = loop_.After(delay, [this] { Greet(); });
  handlers_.on_failure(problem);
}

}  // namespace reporters
