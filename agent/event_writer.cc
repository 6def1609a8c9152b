#include "agent/event_writer.h"

#include <algorithm>
#include <utility>

#include "base/format/json.h"
#include "kube/client/paths.h"

namespace agent {
namespace {

constexpr int kMostEventTries = 5;

}  // namespace

void EventWriter::Write(const kube::RejectionEvent& event, bool is_new) {
  Enqueue({.event = event, .create = is_new}, /*is_newer=*/true);
  if (!step_) SendNext();
}

void EventWriter::Enqueue(Waiting waiting, bool is_newer) {
  const auto same =
      std::ranges::find(waiting_, NameOf(waiting.event), [](const Waiting& one) { return NameOf(one.event); });
  if (same == waiting_.end()) {
    if (waiting_.size() < kMostWaiting) waiting_.push_back(std::move(waiting));
  } else if (is_newer) {
    same->event = std::move(waiting.event);
  }
}

void EventWriter::SendNext() {
  step_.reset();
  if (waiting_.empty()) return;
  Waiting next = std::move(waiting_.front());
  waiting_.pop_front();
  io::HttpRequest request;
  request.method = next.create ? "POST" : "PATCH";
  request.url =
      kube::CollectionPath(kube::kEvents, next.event.name_space) + (next.create ? "" : "/" + NameOf(next.event));
  request.headers = {next.create ? "Content-Type: application/json" : "Content-Type: application/merge-patch+json"};
  request.body = ToJson(next.event).Dump();
  step_ = client_.Send(std::move(request), [this, next](const io::HttpReply& reply) { OnReply(next, reply); });
}

void EventWriter::OnReply(Waiting sent, const io::HttpReply& reply) {
  // The Event has expired, or an earlier request did arrive.
  const bool wrong_verb = reply.status == (sent.create ? 409 : 404);
  const bool may_pass = reply.status == 0 || reply.status == 429 || reply.status >= 500;
  if (reply.Ok()) {
    backoff_.Reset();
    on_problem_({});
  } else if ((wrong_verb || may_pass) && ++sent.tries < kMostEventTries) {
    sent.create = sent.create != wrong_verb;
    Enqueue(std::move(sent), /*is_newer=*/false);
  } else {
    on_problem_(client_.Explain(reply, sent.create ? "create" : "patch", kube::kEvents));
  }
  step_ = loop_.After(may_pass ? kube::RetryDelay(reply, backoff_) : Duration(), [this] { SendNext(); });
}

}  // namespace agent
