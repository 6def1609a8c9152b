// Plugins that answer the calls which arrive on a FakeTransport.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "base/files.h"
#include "cnr/report_json.h"
#include "reporters/outside/plugins.pb.h"
#include "tests/unit/support/fakes.h"

// A message of content that sets the label "says".
inline std::string Saying(const std::string& value) {
  reporters::wire::Contents contents;
  reporters::wire::Content& content = *contents.add_contents();
  content.mutable_kind()->set_group(std::string(cnr::kResource.group));
  content.mutable_kind()->set_version(std::string(cnr::kResource.version));
  content.mutable_kind()->set_kind("CustomNodeResource");
  reporters::wire::Field& field = *content.add_fields();
  field.set_section(2);
  field.set_name("Labels");
  field.set_json(Json::Object().Add("says", value).Dump());
  return contents.SerializeAsString();
}

struct FakePlugin {
  std::string name;
  std::string content = Saying("first");
  std::string type = "ReporterPlugin";
  std::string endpoint;
  bool has_poll = true;
  bool has_stream = true;
  bool streams_at_once = false;  // One that cannot be polled always does.
  bool alive = true;
  bool polls_time_out = false;
  bool polls_overloaded = false;
  bool refuses_unread = false;  // Its refusals come so early that their reason is lost.

  std::vector<std::string> calls;  // The names of the methods.
  reporters::wire::Outcome outcome;
  Exchange* stream = nullptr;

  size_t CallsOf(const std::string& method) const { return static_cast<size_t>(std::ranges::count(calls, method)); }
  bool Streaming() const { return stream != nullptr && stream->open; }

  void Send(const std::string& message) {
    content = message;
    stream->Stream(Framed(message));
  }

  // Its socket stays behind.
  void Kill() {
    alive = false;
    if (Streaming()) stream->Reply({.failure = "connection reset"});
  }

  void Answer(Exchange& exchange) {
    const std::string method = exchange.request.url.substr(exchange.request.url.rfind('/') + 1);
    calls.push_back(method);
    if (!alive) {
      exchange.Reply({.failure = "connection refused"});
    } else if (method == "GetInfo") {
      exchange.Reply(Success(Info()));
    } else if (method == "NotifyRegistrationStatus") {
      outcome.ParseFromString(exchange.request.body.substr(Framed("").size()));
      exchange.Reply(Success(""));
    } else if (method == "GetReportContent" && polls_overloaded) {
      exchange.Reply(Refusal("8"));
    } else if (method == "GetReportContent" && has_poll) {
      exchange.Reply(polls_time_out ? io::HttpReply{.failure = "timed out"} : Success(content));
    } else if (method == "ListAndWatchReportContent" && has_stream) {
      stream = &exchange;
      if (streams_at_once || !has_poll) Send(content);
    } else {
      exchange.Reply(Refusal("12"));
    }
  }

  io::HttpReply Refusal(const std::string& grpc_status) const {
    if (refuses_unread) return {.failure = "refused unread", .refused_unread = true};
    return {.status = 200, .headers = {{"grpc-status", grpc_status}, {"grpc-message", "no"}}};
  }

  std::string Info() const {
    reporters::wire::Info info;
    info.set_type(type);
    info.set_name(name);
    info.set_endpoint(endpoint);
    info.add_versions("v1alpha1");
    return info.SerializeAsString();
  }

  static std::string Framed(const std::string& message) {
    std::string frame(1, '\0');
    for (const unsigned shift : {24U, 16U, 8U, 0U}) frame += static_cast<char>((message.size() >> shift) & 0xffU);
    return frame + message;
  }

  static io::HttpReply Success(const std::string& message) {
    return {.status = 200, .headers = {{"grpc-status", "0"}}, .body = Framed(message)};
  }
};

class FakePlugins {
 public:
  FakePlugins(FakeLoop& loop, FakeTransport& transport) : loop_(loop), transport_(transport) {}

  FakePlugin& At(const Path& socket) { return plugins_[socket]; }

  // Lets time pass. Changes to folders are noticed, and calls answered, at once.
  void Run(Duration span = {}) {
    constexpr Duration kStep(50);
    loop_.Wake();
    Settle();
    for (; span > Duration::zero(); span -= kStep) {
      loop_.Advance(kStep);
      Settle();
    }
  }

 private:
  void Settle() {
    loop_.Advance();
    for (; next_ < transport_.sent.size(); ++next_) {
      Exchange& exchange = transport_.sent[next_];
      if (exchange.open) plugins_.at(exchange.request.unix_socket).Answer(exchange);
      loop_.Advance();
    }
  }

  FakeLoop& loop_;
  FakeTransport& transport_;
  size_t next_ = 0;
  std::map<Path, FakePlugin> plugins_;
};
