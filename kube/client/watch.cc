#include "kube/client/watch.h"

#include <chrono>
#include <stdexcept>
#include <utility>

#include "base/error.h"
#include "kube/client/paged_list.h"
#include "kube/client/paths.h"
#include "kube/client/watch_event.h"

namespace kube {
namespace {

using std::chrono::seconds;

// The server sends a bookmark every 60 to 62 s, so a longer silence means a dead connection.
constexpr Duration kLongestSilence = seconds(65);
// A watch that ends sooner counts as a failure for the backoff, whatever it brought.
constexpr Duration kHealthyWatch = seconds(5);

// The server no longer has our version. That is routine, and never reported.
constexpr long kGone = 410;

// 504 is the answer to a version that is ahead of the server's, as after a restore of etcd.
bool CannotResume(long status) { return status == kGone || status == 404 || status == 504; }

Duration WatchLifetime() { return io::RandomBetween(seconds(300), seconds(600)); }

}  // namespace

Watch::Watch(io::Loop& loop, ApiClient& client, Resource resource, const std::string& field_selector, Handlers handlers,
             Need need)
    : loop_(loop),
      client_(client),
      resource_(resource),
      field_selector_(field_selector),
      path_(CollectionPath(resource) + "?fieldSelector=" + UrlEscape(field_selector)),
      handlers_(std::move(handlers)),
      need_(need) {
  List();
}

void Watch::RetryNow() {
  if (state_ == State::kWaiting) Wait({});
}

void Watch::List() {
  state_ = State::kListing;
  if (handlers_.read_item) {
    ListInPages();
    return;
  }
  // The first list may come from the server's cache, which is cheap. A later one must not go back in time.
  io::HttpRequest request;
  request.url = path_ + (listed_before_ ? "" : "&resourceVersion=0");
  request.timeout = seconds(30);
  request.max_bytes = resource_.most_bytes;
  step_ = client_.Send(std::move(request), [this](const io::HttpReply& reply) { OnList(reply); });
}

void Watch::ListInPages() {
  PagedList::Handlers handlers{.on_item = handlers_.read_item, .on_restart = handlers_.begin_list};
  handlers.on_end = [this](const PagedList::Outcome& outcome) {
    if (!outcome.problem.empty()) {
      // A request that never got a page has cost the server nothing.
      Wait(outcome.status < 500 && outcome.status != 200 && outcome.status != 429 ? backoff_.Next()
                                                                                  : paged_backoff_.Next());
      ReportFailure(outcome.problem);
      return;
    }
    version_ = outcome.resource_version;
    listed_before_ = true;
    paged_backoff_.Reset();
    handlers_.end_list();
    Open();
  };
  handlers_.begin_list();
  const PagedList::Query query{
      .resource = resource_, .field_selector = field_selector_, .page_size = handlers_.page_size};
  step_ = std::make_unique<PagedList>(loop_, client_, query, std::move(handlers));
}

void Watch::OnList(const io::HttpReply& reply) {
  if (!reply.Ok()) {
    Wait(DelayAfter(reply));
    ReportRefusal(reply);
    return;
  }
  Reaction reaction;
  try {
    const SplitList list = SplitItems(reply.body);
    std::string version = list.rest["metadata"]["resourceVersion"].Required().String();
    reaction = handlers_.read_list(list.items);
    version_ = std::move(version);
  } catch (const std::runtime_error& error) {
    Wait(RetryDelay(reply, backoff_));
    ReportFailure(ProblemOf(error).Within(fmt::format("cannot read the list of {}", resource_.plural)));
    return;
  }
  listed_before_ = true;
  if (reaction) reaction();
  Open();
}

void Watch::Open() {
  state_ = State::kOpening;
  stream_ = {.first_version = version_};
  const auto lifetime = std::chrono::duration_cast<seconds>(WatchLifetime());
  io::HttpRequest request;
  request.url = fmt::format("{}&watch=true&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}", path_,
                            lifetime.count(), UrlEscape(version_));
  request.timeout = kLongestSilence;
  request.max_bytes = resource_.most_bytes;
  request.on_data = [this](std::string_view data) { OnData(data); };
  step_ = client_.Send(std::move(request), [this](const io::HttpReply& reply) { OnEnd(reply); });
}

void Watch::OnOpened() {
  state_ = State::kStreaming;
  stream_.opened_at = loop_.Now();
  failures_.OnStreamOpened();
  if (failures_.on_probation()) probation_ = loop_.After(failures_.ProbationTime(), [this] { ReportSuccess(); });
}

void Watch::OnData(std::string_view data) {
  if (state_ == State::kOpening) OnOpened();
  for (const std::string& line : stream_.lines.Add(data)) {
    OnLine(line);
    if (state_ != State::kStreaming) return;
  }
  if (stream_.lines.unfinished_bytes() > resource_.most_bytes) {
    OnUnreadableEvent({.cause = fmt::format("it is larger than {} MiB", resource_.most_bytes >> 20U)});
  } else if (!failures_.on_probation()) {
    ReportSuccess();
  }
}

void Watch::OnLine(std::string_view line) {
  using Type = WatchEvent::Type;
  Reaction reaction;
  try {
    const Json json = Json::Parse(line);
    const WatchEvent event = ReadWatchEvent(json.View());
    if (event.type == Type::kError) {
      reaction = [this, refusal = event.refusal] { OnErrorEvent(refusal); };
    } else {
      version_ = event.version;
      if (event.type != Type::kBookmark) reaction = handlers_.read_event(event.object, event.type == Type::kDeleted);
    }
  } catch (const std::runtime_error& error) {
    OnUnreadableEvent(ProblemOf(error));
    return;
  }
  if (reaction) reaction();
}

void Watch::OnErrorEvent(const io::HttpReply& refusal) {
  ResetBackoffIfStreamLasted();
  const bool brought_nothing = version_ == stream_.first_version;
  const auto open_for = std::chrono::ceil<Duration>(loop_.Now() - stream_.opened_at);
  const bool lasting = failures_.CountErrorEvent(brought_nothing ? open_for : Duration::zero());
  // A list is the last thing that an overloaded server needs. Any other error may be bound to our version.
  if (CannotResume(refusal.status) || (lasting && refusal.status != 429)) version_.clear();
  Wait(RetryDelay(refusal, backoff_));
  if (lasting && refusal.status != kGone) ReportFailure(client_.Explain(refusal, "list and watch", resource_));
}

// What the event said is lost, so only a list can tell how things stand.
void Watch::OnUnreadableEvent(const Problem& problem) {
  version_.clear();
  failures_.CountUnreadableEvent();
  Wait(backoff_.Next());
  ReportFailure(problem.Within(fmt::format("cannot read an event about {}", resource_.plural)));
}

void Watch::OnEnd(const io::HttpReply& reply) {
  const bool opened = state_ == State::kStreaming;
  if (opened) ResetBackoffIfStreamLasted();
  if (CannotResume(reply.status)) version_.clear();
  Wait(DelayAfter(reply));
  // A watch that ends is no failure until the next cannot start.
  if (!opened && reply.status != kGone) ReportRefusal(reply);
}

void Watch::ResetBackoffIfStreamLasted() {
  if (loop_.Now() - stream_.opened_at >= kHealthyWatch) backoff_.Reset();
}

Duration Watch::DelayAfter(const io::HttpReply& reply) {
  const bool denied = reply.status == 403 || reply.status == 404;
  // As seldom as a watch that works is opened again. What we have had before may be denied only by a server that is
  // starting.
  if (denied && need_ == Need::kOptional && (!listed_before_ || failures_.CountDenial())) return WatchLifetime();
  return RetryDelay(reply, backoff_);
}

// Cancels the request that is open, if any.
void Watch::Wait(Duration delay) {
  state_ = State::kWaiting;
  probation_.reset();
  step_ = loop_.After(delay, [this] {
    if (version_.empty()) {
      List();
    } else {
      Open();
    }
  });
}

void Watch::ReportRefusal(const io::HttpReply& reply) {
  const bool lasting = failures_.CountRefusal(reply.status);
  if (lasting) ReportFailure(client_.Explain(reply, "list and watch", resource_));
}

void Watch::ReportFailure(const Problem& problem) {
  if (health_.Failed(problem)) handlers_.on_health();
}

void Watch::ReportSuccess() {
  failures_.OnSuccess();
  if (health_.Succeeded(std::chrono::system_clock::now())) handlers_.on_health();
}

}  // namespace kube
