#include "kube/api/watch.h"

#include "topology/error.h"
#include "topology/text.h"

namespace kube {
namespace {

using std::chrono::seconds;

// The server sends a bookmark about once a minute, so a longer silence means a dead connection.
constexpr Duration kLongestSilence = seconds(90);
// A watch that ends sooner counts as a failure for the backoff, whatever it brought.
constexpr Duration kHealthyWatch = seconds(5);
constexpr int kPassingThrottles = 2;

}  // namespace

Watch::Watch(Loop& loop, ApiClient& client, std::string name, Resource resource, const std::string& field_selector,
             Handlers handlers)
    : loop_(loop),
      client_(client),
      resource_(resource),
      path_(resource.CollectionPath() + "?fieldSelector=" + UrlEscape(field_selector)),
      handlers_(std::move(handlers)),
      health_{.name = std::move(name)} {
  List();
}

void Watch::List() {
  // The first list may come from the server's cache, which is cheap. A later one must not go back in time.
  step_ = client_.Send({.url = path_ + (listed_before_ ? "" : "&resourceVersion=0"), .timeout = seconds(30)},
                       [this](const HttpReply& reply) { OnList(reply); });
}

void Watch::OnList(const HttpReply& reply) {
  if (!reply.Ok()) {
    Retry(RetryDelay(reply, backoff_));
    Refused(reply);
    return;
  }
  try {
    WithContext(fmt::format("cannot read the list of {}", resource_.plural), [&] {
      const SplitList list = SplitItems(reply.body);
      version_ = list.rest["metadata"]["resourceVersion"].Required().String();
      handlers_.on_list(list.items);
    });
  } catch (const std::runtime_error& error) {
    version_.clear();
    Retry(RetryDelay(reply, backoff_));
    Failed(error.what());
    return;
  }
  listed_before_ = true;
  Follow();
}

void Watch::Follow() {
  opened_.reset();
  partial_line_.clear();
  const auto lifetime = std::chrono::duration_cast<seconds>(RandomBetween(seconds(300), seconds(600)));
  step_ =
      client_.Send({.url = fmt::format("{}&watch=true&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}",
                                       path_, lifetime.count(), UrlEscape(version_)),
                    .timeout = kLongestSilence,
                    .on_data = [this](std::string_view data) { OnData(data); }},
                   [this](const HttpReply& reply) { OnEnd(reply); });
}

void Watch::OnData(std::string_view data) {
  if (!opened_) opened_ = loop_.Now();
  throttled_ = 0;
  try {
    for (size_t end = data.find('\n'); end != std::string_view::npos; end = data.find('\n')) {
      const std::string line = std::exchange(partial_line_, {}).append(data.substr(0, end));
      data.remove_prefix(end + 1);
      if (!OnEvent(Json::Parse(line))) return;
    }
    if (partial_line_.append(data).size() > kMaxFileBytes) Fail("it is larger than {} MiB", kMaxFileBytes >> 20U);
  } catch (const std::runtime_error& error) {
    version_.clear();
    Retry(backoff_.Next());
    Failed(fmt::format("cannot read an event about {}: {}", resource_.plural, error.what()));
    return;
  }
  if (health_.Succeeded()) handlers_.on_health();
}

bool Watch::OnEvent(const Json& event) {
  const std::string type = event["type"].String();
  const JsonView object = event["object"];
  if (type == "ERROR") {  // Mostly 410: our version is too old to resume from.
    version_.clear();
    const Duration asked = seconds(std::clamp<int64_t>(object["details"]["retryAfterSeconds"].Integer(), 0, 600));
    Retry(std::max(asked, backoff_.Next()));
    return false;
  }
  version_ = object["metadata"]["resourceVersion"].Required().String();
  if (type != "BOOKMARK") handlers_.on_event(object, type == "DELETED");
  return true;
}

void Watch::OnEnd(const HttpReply& reply) {
  if (opened_ && loop_.Now() - *opened_ >= kHealthyWatch) backoff_.Reset();
  // 504 is the answer to a version that is ahead of the server's, as after a restore of etcd.
  if (reply.status == 410 || reply.status == 404 || reply.status == 504) version_.clear();
  Retry(RetryDelay(reply, backoff_));
  // A watch that ends is no failure until the next cannot start.
  if (!opened_ && reply.status != 410) Refused(reply);
}

void Watch::Retry(Duration delay) {
  step_ = loop_.After(delay, [this] { version_.empty() ? List() : Follow(); });
}

void Watch::Refused(const HttpReply& reply) {
  // A healthy server answers 429 too, while it fills its cache after a start or for a new CRD.
  if (reply.status == 429 && ++throttled_ <= kPassingThrottles) return;
  Failed(client_.Explain(reply, "list and watch", resource_));
}

void Watch::Failed(const std::string& message) {
  if (health_.Failed(message)) handlers_.on_health();
}

}  // namespace kube
