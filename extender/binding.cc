#include "extender/binding.h"

#include <utility>

#include "kube/client/paths.h"

namespace extender {
namespace {

constexpr kube::Resource kBindings{"", "v1", "pods/binding"};

}  // namespace

Binding::Binding(io::Loop& loop, kube::ApiClient& client, BindRequest request, Duration patience, Handler on_end)
    : loop_(loop),
      client_(client),
      request_(std::move(request)),
      give_up_at_(loop.Now() + patience),
      on_end_(std::move(on_end)) {
  Send();
}

void Binding::Send() {
  // With the UID, a later pod of the same name is not bound in its place.
  Json metadata =
      Json::Object().Add("name", request_.name).Add("namespace", request_.name_space).Add("uid", request_.uid);
  const Json binding = Json::Object()
                           .Add("apiVersion", "v1")
                           .Add("kind", "Binding")
                           .Add("metadata", std::move(metadata))
                           .Add("target", Json::Object().Add("kind", "Node").Add("name", request_.node));
  io::HttpRequest request{.method = "POST",
                          .headers = {"Content-Type: application/json"},
                          .body = binding.Dump(),
                          .timeout = std::chrono::seconds(5)};
  request.url = fmt::format("{}/{}/binding", kube::CollectionPath(kube::kPods, request_.name_space),
                            kube::UrlEscape(request_.name));
  step_ = client_.Send(std::move(request), [this](const io::HttpReply& reply) { OnReply(reply); });
}

void Binding::OnReply(const io::HttpReply& reply) {
  const bool unanswered = (reply.status == 0 && !reply.no_credentials && !reply.untrusted) || reply.status >= 500;
  may_have_happened_ = may_have_happened_ || unanswered;
  if (unanswered || reply.status == 429) {
    if (const Duration delay = kube::RetryDelay(reply, backoff_); loop_.Now() + delay < give_up_at_) {
      step_ = loop_.After(delay, [this] { Send(); });
      return;
    }
  }
  const Handler on_end = std::move(on_end_);
  if (reply.Ok()) {
    on_end(Outcome::kBound, {});
  } else {
    on_end(may_have_happened_ ? Outcome::kUnknown : Outcome::kNotBound, client_.Explain(reply, "create", kBindings));
  }
}

}  // namespace extender
