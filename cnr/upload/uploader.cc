#include "cnr/upload/uploader.h"

#include "base/error.h"
#include "base/format/merge_patch.h"
#include "kube/client/paths.h"

namespace cnr {
namespace {

using io::HttpReply;

// A lost race is tried again at once this many times.
constexpr int kQuickRetries = 5;
constexpr Duration kRivalMemory = std::chrono::seconds(30);

Part Other(Part part) { return part == Part::kObject ? Part::kStatus : Part::kObject; }

}  // namespace

Uploader::Uploader(io::Loop& loop, kube::ApiClient& client, const ObjectKind& kind, std::string node_name, bool dry_run,
                   std::function<void()> on_status)
    : loop_(loop),
      client_(client),
      kind_(kind),
      node_name_(std::move(node_name)),
      dry_run_(dry_run),
      on_status_(std::move(on_status)),
      watch_(loop, client, kind_.resource, "metadata.name=" + node_name_,
             {.on_list = [this](const kube::Watch::Items& items) { OnList(items); },
              .on_event =
                  [this](JsonView object, bool deleted) {
                    if (live_.Update(object, deleted)) Wake();
                  },
              .on_health = on_status_}) {}

void Uploader::Publish(std::shared_ptr<const Wish> wish) {
  status_.wish = std::move(wish);
  news_ = {Part::kObject, Part::kStatus};
  if (!news_since_) news_since_ = {loop_.Now(), status_.writes};
  Wake();
}

void Uploader::Hurry() {
  hurried_ = true;
  Wake();
}

UploadStatus Uploader::Status() const {
  UploadStatus status = status_;
  status.live = live_.get();
  if (!watch_.health().error.empty()) status.error = watch_.health().error.Text();
  return status;
}

void Uploader::OnList(const kube::Watch::Items& items) {
  live_.Reset((items.empty() ? Json() : Json::Parse(items.front())).View());
  status_.listed = true;
  Wake();
}

void Uploader::Wake() {
  status_.in_sync = false;
  if (!busy_) step_ = loop_.After({}, [this] { Step(); });
}

void Uploader::Step() {
  busy_ = false;
  if (!status_.listed || !status_.wish) {
    on_status_();
    return;
  }
  Json target;
  try {
    target = kind_.target(live_.View(), *status_.wish);
  } catch (const std::runtime_error& error) {
    status_.error = fmt::format("the stored {} is not of its format: {}; delete it", kind_.name, error.what());
    on_status_();
    return;
  }
  const Part first = live_.get() ? first_part_ : Part::kObject;
  for (const Part part : {first, Other(first)}) {
    const Json patch = patcher_.Patch(part, live_.View(), target.View());
    if (!patch.View().Exists()) {
      news_.erase(part);
      if (follow_up_ == part) follow_up_.reset();
      continue;
    }
    if (dry_run_) {
      on_status_();
    } else if (const Duration wait = Wait(part); wait > Duration::zero()) {
      step_ = loop_.After(wait, [this] { Step(); });
      on_status_();
    } else {
      Write(part, std::move(target), patch);
    }
    return;
  }
  if (const auto since = std::exchange(news_since_, std::nullopt); since && since->second != status_.writes) {
    status_.last_lag = loop_.Now() - since->first;
    ++status_.updates;
  }
  status_.in_sync = true;
  status_.error.clear();
  first_part_ = Part::kObject;
  on_status_();
}

Duration Uploader::Wait(Part part) {
  if (hurried_ || follow_up_ == part) return {};
  if (news_.contains(part)) return news_limit_.Wait(loop_.Now());
  const Duration wait = repair_limit_.Wait(loop_.Now());
  if (wait > Duration::zero()) {
    const std::string writer = live_.LastOtherWriter(kFieldManager);
    status_.rival = live_.get() ? "an unnamed writer" : "something that deletes the object";
    if (!writer.empty()) status_.rival = writer;
    forget_rival_ = loop_.After(kRivalMemory, [this] {
      status_.rival.clear();
      on_status_();
    });
  }
  return wait;
}

void Uploader::Write(Part part, Json target, const Json& patch) {
  const bool create = !live_.get();
  io::HttpRequest request;
  if (create) {
    patcher_ = {};  // The CRD may have been replaced too.
    const Json& ours = status_.wish->object;
    const Json blank = Json::Object()
                           .Add("apiVersion", Json(ours["apiVersion"]))
                           .Add("kind", Json(ours["kind"]))
                           .Add("metadata", Json::Object().Add("name", node_name_));
    request = {.method = "POST",
               .url = kube::CollectionPath(kind_.resource),
               .headers = {"Content-Type: application/json"},
               .body = ApplyMergePatch(blank.View(), patch.View()).Dump()};
  } else {
    request = {.method = "PATCH",
               .url = kube::ObjectPath(kind_.resource, node_name_) + (part == Part::kStatus ? "/status" : ""),
               .headers = {"Content-Type: application/merge-patch+json"},
               .body = patch.Dump()};
  }
  request.url += fmt::format("?fieldManager={}", kFieldManager);
  busy_ = true;
  const bool is_news = news_.erase(part) > 0;
  const auto sent = std::make_shared<const Json>(std::move(target));
  step_ = client_.Send(std::move(request), [this, part, create, is_news, sent](const HttpReply& reply) {
    if (reply.Ok()) {
      if (std::exchange(follow_up_, std::nullopt) != part) (is_news ? news_limit_ : repair_limit_).Count(loop_.Now());
      if (create || (is_news && part == Part::kStatus)) follow_up_ = Other(part);
      OnWritten(part, *sent, reply);
    } else {
      if (is_news) news_.insert(part);
      OnRefused(part, create, reply);
    }
  });
}

void Uploader::OnWritten(Part part, const Json& target, const HttpReply& reply) {
  ++status_.writes;
  status_.last_write = std::chrono::system_clock::now();
  try {
    const Json stored = Json::Parse(reply.body);
    stored["metadata"]["resourceVersion"].Required();
    patcher_.Learn(part, target.View(), stored.View());
    live_.Update(stored.View(), false);
  } catch (const std::runtime_error& error) {
    FailAndRetry(fmt::format("cannot read the API server's answer to a write: {}", error.what()), reply);
    return;
  }
  conflicts_ = 0;
  backoff_.Reset();
  Step();
}

void Uploader::OnRefused(Part part, bool created, const HttpReply& reply) {
  const bool outdated = reply.status == 409 || (reply.status == 404 && !created);
  if (outdated && ++conflicts_ <= kQuickRetries) {
    Reread();
    return;
  }
  // A part that the server keeps refusing must not hold up the other.
  first_part_ = Other(part);
  if (reply.status == 409) {
    step_ = loop_.After(backoff_.Next(), [this] { Reread(); });
    return;
  }
  conflicts_ = 0;
  const char* verbs = part == Part::kStatus ? "patch the status of" : "patch";
  FailAndRetry(client_.Explain(reply, created ? "create" : verbs, kind_.resource).Text(), reply);
}

// The watch would bring the newer object too, but it may be the thing that is broken. A list needs no further right.
void Uploader::Reread() {
  step_ = client_.Send({.url = kube::SearchPath(kind_.resource, node_name_)},
                       [this, before = live_.get()](const HttpReply& reply) {
                         try {
                           if (!reply.Ok()) FailUnavailable(client_.Explain(reply, "list and watch", kind_.resource));
                           const Json list = Json::Parse(reply.body);
                           const std::vector<JsonView> items = list["items"].Items();
                           // An event that came meanwhile may be newer than this answer.
                           if (live_.get() == before) {
                             live_.Reset(items.empty() ? JsonView() : items.front());
                           } else if (!items.empty()) {
                             live_.Update(items.front(), false);
                           }
                         } catch (const std::runtime_error& error) {
                           FailAndRetry(error.what(), reply);
                           return;
                         }
                         Step();
                       });
}

void Uploader::FailAndRetry(std::string error, const HttpReply& reply) {
  status_.error = std::move(error);
  step_ = loop_.After(kube::RetryDelay(reply, backoff_), [this] { Step(); });
  on_status_();
}

}  // namespace cnr
