#include "kube/client/paged_list.h"

#include <utility>

#include "kube/client/paths.h"

namespace kube {
namespace {

constexpr int kMostFailuresOfAPage = 4;
constexpr int kMostRestartsOfAList = 2;
constexpr size_t kMostPageBytes = size_t{256} << 20U;

}  // namespace

PagedList::PagedList(io::Loop& loop, ApiClient& client, Query query, Handlers handlers)
    : loop_(loop), client_(client), query_(std::move(query)), handlers_(std::move(handlers)) {
  AskForPage();
}

void PagedList::AskForPage() {
  io::HttpRequest request{.compressed = true, .max_bytes = kMostPageBytes, .timeout = std::chrono::seconds(65)};
  request.url =
      query_.name_space.empty() ? CollectionPath(query_.resource) : CollectionPath(query_.resource, query_.name_space);
  request.url += fmt::format("?limit={}", query_.page_size);
  for (const auto& [name, value] : {std::pair("fieldSelector", &query_.field_selector),
                                    {"labelSelector", &query_.label_selector},
                                    {"continue", &next_}}) {
    if (!value->empty()) request.url += fmt::format("&{}={}", name, UrlEscape(*value));
  }
  step_ = client_.Send(std::move(request), [this](const io::HttpReply& reply) {
    if (reply.Ok()) {
      OnPage(reply);
    } else {
      OnFailure(reply);
    }
  });
}

void PagedList::OnPage(const io::HttpReply& reply) {
  Outcome outcome{.status = reply.status};
  try {
    const Json page = Json::Parse(reply.body);
    const JsonView metadata = page["metadata"];
    outcome.resource_version = metadata["resourceVersion"].Required().String();
    std::string next = metadata["continue"].String();
    if (!next.empty() && next == next_) Fail("the server sends the same page again");
    next_ = std::move(next);
    for (const JsonView item : page["items"].Items()) handlers_.on_item(item);
    if (handlers_.on_page) handlers_.on_page(metadata["remainingItemCount"].Integer());
  } catch (const std::runtime_error& error) {
    outcome.problem = ProblemOf(error).Within(fmt::format("cannot read the list of {}", query_.resource.plural));
  }
  if (next_.empty() || !outcome.problem.empty()) {
    End(outcome);
    return;
  }
  failures_ = 0;
  backoff_.Reset();
  AskForPage();
}

void PagedList::OnFailure(const io::HttpReply& reply) {
  // A server that was never reached is more likely mistyped than busy, and a person is waiting.
  const bool may_pass = reply.status == 429 || reply.status >= 500 || (reply.status == 0 && !next_.empty());
  const bool token_expired = reply.status == 410 && !next_.empty();
  // An exec plugin's token may expire in the middle of a long list. The next request gets a new one.
  const bool login_expired = reply.status == 401 && !next_.empty();
  if (token_expired && ++restarts_ <= kMostRestartsOfAList) {
    next_.clear();
    handlers_.on_restart();
    AskForPage();
  } else if ((may_pass || login_expired) && ++failures_ <= kMostFailuresOfAPage) {
    step_ = loop_.After(RetryDelay(reply, backoff_), [this] { AskForPage(); });
  } else {
    End({.problem = client_.Explain(reply, "list", query_.resource), .status = reply.status});
  }
}

void PagedList::End(const Outcome& outcome) const {
  const auto on_end = handlers_.on_end;
  on_end(outcome);
}

}  // namespace kube
