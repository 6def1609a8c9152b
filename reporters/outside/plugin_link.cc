#include "reporters/outside/plugin_link.h"

#include "base/error.h"
#include "reporters/contribution.h"

namespace reporters {
namespace {

using io::HttpReply;

constexpr Duration kPollInterval = std::chrono::seconds(5);
constexpr Duration kFloodPenalty = std::chrono::seconds(30);
// A socket exists a moment before its server listens.
constexpr int kQuietGreetings = 4;
// A message counts once, and once more for each this many bytes.
constexpr size_t kBytesOfOneMessage = size_t{64} << 10U;

io::RateLimit FreshAllowance() { return {400, Duration(20)}; }

io::HttpRequest PluginRequest(const Path& socket, const char* service, const char* method,
                              std::string_view message = "") {
  io::HttpRequest request = io::GrpcRequest(socket, fmt::format("/{}/{}", service, method), message);
  request.max_bytes = kMaxOutsideBytes;
  return request;
}

constexpr const char* kRegistration = "pluginregistration.Registration";
constexpr const char* kReporting = "reporterplugin.v1alpha1.ReporterPlugin";

}  // namespace

PluginLink::PluginLink(io::Loop& loop, io::Transport& transport, Path socket, Handlers handlers)
    : loop_(loop),
      transport_(transport),
      socket_(std::move(socket)),
      handlers_(std::move(handlers)),
      traffic_(FreshAllowance()) {
  Greet();
}

void PluginLink::Stop() {
  step_.reset();
  notice_.reset();
  stream_.reset();
  frames_ = {};
}

void PluginLink::Greet() {
  io::HttpRequest request = PluginRequest(socket_, kRegistration, "GetInfo");
  request.timeout = std::chrono::seconds(1);
  step_ = transport_.Send(std::move(request), [this](const HttpReply& reply) {
    try {
      OnInfo(ParsePluginInfo(io::GrpcMessage(reply)));
    } catch (const std::runtime_error& error) {
      step_ = loop_.After(backoff_.Next(), [this] { Greet(); });
      if (++greetings_ >= kQuietGreetings)
        handlers_.on_failure(fmt::format("it does not answer GetInfo: {}", error.what()));
    }
  });
}

void PluginLink::OnInfo(const PluginInfo& info) {
  greetings_ = 0;
  if (info.foreign) return;
  notice_ = transport_.Send(
      PluginRequest(socket_, kRegistration, "NotifyRegistrationStatus", RegistrationStatus(info.refusal)),
      [](const HttpReply& /*reply*/) {});
  if (!info.refusal.empty()) {
    handlers_.on_failure(info.refusal);
    return;
  }
  name_ = info.name;
  endpoint_ = info.endpoint.empty() ? socket_ : socket_.parent_path() / info.endpoint;
  streams_ = polls_ = true;
  traffic_ = FreshAllowance();
  handlers_.on_registered();
  Poll();
}

void PluginLink::OpenStream() {
  io::HttpRequest request = PluginRequest(endpoint_, kReporting, "ListAndWatchReportContent");
  request.max_bytes = 16 * kMaxOutsideBytes;
  request.timeout = std::chrono::days(365);
  request.on_data = [this](std::string_view data) { OnStreamData(data); };
  frames_ = {};
  stream_ = transport_.Send(std::move(request), [this](const HttpReply& reply) { OnStreamEnd(reply); });
}

void PluginLink::OnStreamData(std::string_view data) {
  std::vector<std::string> messages;
  try {
    messages = frames_.Add(data, kMaxOutsideBytes);
    for (const std::string& message : messages) {
      if (traffic_.Wait(loop_.Now()) > Duration::zero())
        Fail({.cause = "it floods its stream", .fix = "send a few messages a second at most"});
      for (size_t i = 0; i <= message.size() / kBytesOfOneMessage; ++i) traffic_.Count(loop_.Now());
    }
  } catch (const std::runtime_error& error) {
    StartOver(error.what(), kFloodPenalty);
    return;
  }
  if (messages.empty()) return;
  streamed_since_poll_ = true;
  handlers_.on_content(messages.back());
}

// A plugin that ends its stream by itself may still be polled, and the stream is opened again at the next poll.
void PluginLink::OnStreamEnd(const HttpReply& reply) {
  stream_.reset();
  streams_ = !io::IsUnimplemented(reply);
  if (!polls_) {
    StartOver(streams_ ? "its stream has ended" : "it has neither of the two methods for reporting", backoff_.Next());
  } else if (io::IsCutOff(reply)) {
    StartOver("its stream has broken off", backoff_.Next());
  }
}

void PluginLink::Poll() {
  if (streams_ && !stream_) OpenStream();
  streamed_since_poll_ = false;
  step_ = transport_.Send(PluginRequest(endpoint_, kReporting, "GetReportContent"),
                          [this](const HttpReply& reply) { OnPolled(reply); });
}

void PluginLink::OnPolled(const HttpReply& reply) {
  step_ = loop_.After(kPollInterval, [this] {
    backoff_.Reset();
    Poll();
  });
  // A plugin without the method is asked all the same: its refusal shows that it lives.
  if (io::IsUnimplemented(reply)) {
    polls_ = false;
    if (streams_) {
      handlers_.on_content(std::nullopt);
    } else {
      handlers_.on_failure("it has neither of the two methods for reporting");
    }
    return;
  }
  // What came on the stream meanwhile may be newer, and shows that the plugin lives.
  if (streamed_since_poll_) return;
  std::string_view message;
  try {
    message = io::GrpcMessage(reply);
  } catch (const std::runtime_error& error) {
    const std::string failure = fmt::format("it does not answer GetReportContent: {}", error.what());
    if (polls_) {
      handlers_.on_failure(failure);
    } else {
      StartOver(failure, backoff_.Next());  // Only a new stream makes it say its content again.
    }
    return;
  }
  handlers_.on_content(message);
}

void PluginLink::StartOver(const std::string& error, Duration delay) {
  Stop();
  step_ = loop_.After(delay, [this] { Greet(); });
  handlers_.on_failure(error);
}

}  // namespace reporters
