#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/format/json.h"
#include "base/format/merge_patch.h"
#include "tests/unit/support/fakes.h"

// Serves one custom object with a status subresource, to the requests that arrive on a FakeTransport.
class FakeApiServer {
 public:
  FakeApiServer(FakeLoop& loop, FakeTransport& transport) : loop_(loop), transport_(transport) {}

  // Lets time pass, delivering events and answering requests at once, until the client has nothing more to say.
  void Run(Duration span = {}) {
    constexpr Duration kStep(50);
    Settle();
    for (; span > Duration::zero(); span -= kStep) {
      loop_.Advance(kStep);
      Settle();
    }
  }

  // Another writer's merge patch, which may touch any field.
  void Edit(const Json& patch) { Store(ApplyMergePatch(object_.View(), patch.View())); }

  void Delete() {
    Store(object_, "DELETED");
    object_ = {};
  }

  const Json& object() const { return object_; }

  std::vector<std::string> log;  // Such as "PATCH status 409".
  Json admission;                // A merge patch that every write of the client's undergoes.
  std::map<std::string, std::string> refusal_headers;
  // Runs before each write of the client's. It may edit the object, or return a status with which to refuse.
  std::function<long(const io::HttpRequest&)> before_write = [](const io::HttpRequest& /*request*/) { return 0; };

 private:
  void Settle() {
    for (int round = 0; round < 100; ++round) {
      loop_.Advance();
      if (next_ < transport_.sent.size()) {
        Serve(transport_.sent[next_++]);
      } else if (!events_.empty() && watch_ != nullptr && watch_->open) {
        watch_->Stream(std::exchange(events_, {}));
      } else {
        return;
      }
    }
    throw std::logic_error("the client never stops sending");
  }

  void Serve(Exchange& exchange) {
    const io::HttpRequest& request = exchange.request;
    if (!exchange.open) return;
    if (request.on_data) {
      log.emplace_back("WATCH");
      watch_ = &exchange;
      exchange.Stream("");
    } else if (request.url.find("fieldSelector") != std::string::npos) {
      log.emplace_back("LIST");
      events_.clear();
      exchange.Reply({.status = 200,
                      .body = R"({"metadata":{"resourceVersion":")" + std::to_string(version_) + R"("},"items":[)" +
                              (object_.Empty() ? "" : object_.Dump()) + "]}"});
    } else {
      const bool status_part = request.url.find("/status") != std::string::npos;
      const long status = Write(request, status_part);
      log.push_back(request.method + (status_part ? " status " : " ") + std::to_string(status));
      if (status < 300) {
        exchange.Reply({.status = status, .body = object_.Dump()});
      } else {
        exchange.Reply({.status = status, .headers = refusal_headers, .body = "{}"});
      }
    }
  }

  long Write(const io::HttpRequest& request, bool status_part) {
    if (const long refusal = before_write(request); refusal != 0) return refusal;
    const bool create = request.method == "POST";
    if (create != object_.Empty()) return create ? 409 : 404;
    const Json body = Json::Parse(request.body);
    const JsonView guard = body["metadata"]["resourceVersion"];
    if (guard.Exists() && guard != object_["metadata"]["resourceVersion"]) return 409;

    Json patch = Json::Object();
    for (const auto& [section, value] : body.View().Members()) {
      if ((section == "status") == status_part) patch.Add(section, Json(value));
    }
    Json result = ApplyMergePatch(object_.View(), patch.View());
    if (!admission.Empty()) result = ApplyMergePatch(result.View(), admission.View());
    Store(result);
    return create ? 201 : 200;
  }

  void Store(const Json& object, const char* event = "MODIFIED") {
    const Json version =
        Json::Object().Add("metadata", Json::Object().Add("resourceVersion", std::to_string(++version_)));
    if (object_.Empty()) event = "ADDED";
    object_ = ApplyMergePatch(object.View(), version.View());
    events_ += Json::Object().Add("type", event).Add("object", object_).Dump() + "\n";
  }

  FakeLoop& loop_;
  FakeTransport& transport_;
  size_t next_ = 0;
  Exchange* watch_ = nullptr;
  Json object_;
  int version_ = 0;
  std::string events_;
};
