#include "kube/client/watch.h"

#include "base/error.h"
#include "base/text.h"
#include "kube/client/paths.h"

namespace kube {
namespace {

using std::chrono::seconds;

// The server sends a bookmark every 60 to 62 s, so a longer silence means a dead connection.
constexpr Duration kLongestSilence = seconds(65);
// A watch that ends sooner counts as a failure for the backoff, whatever it brought.
constexpr Duration kHealthyWatch = seconds(5);
// How much longer than the failed ones a watch must stay open, to show that their error is over.
constexpr Duration kProof = seconds(1);
constexpr int kPassingRefusals = 2;

// 504 is the answer to a version that is ahead of the server's, as after a restore of etcd.
bool CannotResume(long status) { return status == 410 || status == 404 || status == 504; }

}  // namespace

Watch::Watch(io::Loop& loop, ApiClient& client, Resource resource, const std::string& field_selector, Handlers handlers)
    : loop_(loop),
      client_(client),
      resource_(resource),
      path_(CollectionPath(resource) + "?fieldSelector=" + UrlEscape(field_selector)),
      handlers_(std::move(handlers)) {
  List();
}

void Watch::List() {
  // The first list may come from the server's cache, which is cheap. A later one must not go back in time.
  step_ = client_.Send({.url = path_ + (listed_before_ ? "" : "&resourceVersion=0"), .timeout = seconds(30)},
                       [this](const io::HttpReply& reply) { OnList(reply); });
}

void Watch::OnList(const io::HttpReply& reply) {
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
    Failed(ProblemOf(error));
    return;
  }
  listed_before_ = true;
  Follow();
}

void Watch::Follow() {
  opened_.reset();
  followed_from_ = version_;
  partial_line_.clear();
  const auto lifetime = std::chrono::duration_cast<seconds>(io::RandomBetween(seconds(300), seconds(600)));
  step_ =
      client_.Send({.url = fmt::format("{}&watch=true&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}",
                                       path_, lifetime.count(), UrlEscape(version_)),
                    .timeout = kLongestSilence,
                    .on_data = [this](std::string_view data) { OnData(data); }},
                   [this](const io::HttpReply& reply) { OnEnd(reply); });
}

void Watch::OnData(std::string_view data) {
  if (!opened_) {
    opened_ = loop_.Now();
    if (errors_ > 0) proof_ = loop_.After(2 * longest_in_vain_ + kProof, [this] { Succeeded(); });
  }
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
    ++errors_;
    Retry(backoff_.Next());
    Failed(ProblemOf(error).Within(fmt::format("cannot read an event about {}", resource_.plural)));
    return;
  }
  if (errors_ == 0) Succeeded();
}

bool Watch::OnEvent(const Json& event) {
  const std::string type = event["type"].String();
  const JsonView object = event["object"];
  if (type == "ERROR") {
    OnError(object);
    return false;
  }
  version_ = object["metadata"]["resourceVersion"].Required().String();
  if (type != "BOOKMARK") handlers_.on_event(object, type == "DELETED");
  return true;
}

// A refusal that comes after the reply has begun.
void Watch::OnError(JsonView status) {
  const io::HttpReply reply{
      .status = status["code"].Integer(500),
      .headers = {{"retry-after", std::to_string(status["details"]["retryAfterSeconds"].Integer())}},
      .body = Json(status).Dump()};
  ResetBackoffIfHealthy();
  if (version_ == followed_from_)
    longest_in_vain_ =
        std::max(longest_in_vain_, std::chrono::ceil<Duration>(loop_.Now() - opened_.value_or(loop_.Now())));
  const bool lasting = ++errors_ > kPassingRefusals;
  // A list is the last thing that an overloaded server needs. Any other error may be bound to our version.
  if (CannotResume(reply.status) || (lasting && reply.status != 429)) version_.clear();
  Retry(RetryDelay(reply, backoff_));
  if (lasting && reply.status != 410) Failed(client_.Explain(reply, "list and watch", resource_));
}

void Watch::OnEnd(const io::HttpReply& reply) {
  ResetBackoffIfHealthy();
  if (CannotResume(reply.status)) version_.clear();
  Retry(RetryDelay(reply, backoff_));
  // A watch that ends is no failure until the next cannot start.
  if (!opened_ && reply.status != 410) Refused(reply);
}

void Watch::ResetBackoffIfHealthy() {
  if (opened_ && loop_.Now() - *opened_ >= kHealthyWatch) backoff_.Reset();
}

void Watch::Retry(Duration delay) {
  proof_.reset();
  step_ = loop_.After(delay, [this] { version_.empty() ? List() : Follow(); });
}

void Watch::Refused(const io::HttpReply& reply) {
  longest_in_vain_ = {};
  // A healthy server answers 429 too, while it fills its cache after a start or for a new CRD.
  if (reply.status == 429 && ++throttled_ <= kPassingRefusals) return;
  Failed(client_.Explain(reply, "list and watch", resource_));
}

void Watch::Succeeded() {
  errors_ = 0;
  longest_in_vain_ = {};
  if (health_.Succeeded(std::chrono::system_clock::now())) handlers_.on_health();
}

void Watch::Failed(const Problem& problem) {
  if (health_.Failed(problem)) handlers_.on_health();
}

}  // namespace kube
