#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/format/json.h"
#include "base/health.h"
#include "kube/client/client.h"
#include "kube/client/line_buffer.h"
#include "kube/client/watch_failures.h"

namespace kube {

// Follows the objects that a field selector picks: lists once, watches from there, and lists again only when the
// server can no longer resume the watch. It never gives up.
// Mirrors Reflector.ListAndWatch in staging/src/k8s.io/client-go/tools/cache/reflector.go.
class Watch {
 public:
  enum class State : uint8_t {
    kListing,    // A list has been asked for. Its success leads to kOpening.
    kOpening,    // A watch has been asked for. Its first byte leads to kStreaming.
    kStreaming,  // Events arrive.
    kWaiting,    // After any failure or end: for kOpening if the watch can resume, and else for kListing.
  };

  // An optional kind is asked for only every few minutes while the server denies it, or does not have it.
  enum class Need : uint8_t { kRequired, kOptional };

  // The JSON text of each, so that only one at a time needs to be held as a tree.
  using Items = std::vector<std::string_view>;
  // What is to happen once the server's message has been read, such as telling others of it. It may be null.
  using Reaction = std::function<void()>;

  // A reader that fails makes the watch fail with that problem and start over. So whatever is not reading belongs in
  // its Reaction, whose failures are not the server's and are not caught.
  struct Handlers {
    std::function<Reaction(const Items& items)> read_list;  // Replaces all that came before.
    std::function<Reaction(JsonView object, bool deleted)> read_event;
    std::function<void()> on_health;
    // For a whole cluster, in place of `read_list`: the list comes in pages, and is handed over item by item.
    std::function<void()> begin_list;  // It may be called again before the end.
    std::function<void(JsonView object)> read_item;
    std::function<void()> end_list;
    int page_size = 500;
  };

  Watch(io::Loop& loop, ApiClient& client, Resource resource, const std::string& field_selector, Handlers handlers,
        Need need = Need::kRequired);

  // Ends a wait early.
  void RetryNow();

  State state() const { return state_; }
  const Health& health() const { return health_; }

 private:
  // Of the watch request that is open, or was last.
  struct Stream {
    std::string first_version;
    Instant opened_at;
    LineBuffer lines;
  };

  void List();
  void ListInPages();
  void OnList(const io::HttpReply& reply);
  void Open();
  void OnOpened();
  void OnData(std::string_view data);
  void OnLine(std::string_view line);
  void OnErrorEvent(const io::HttpReply& refusal);
  void OnUnreadableEvent(const Problem& problem);
  void OnEnd(const io::HttpReply& reply);
  void ResetBackoffIfStreamLasted();
  Duration DelayAfter(const io::HttpReply& reply);
  void Wait(Duration delay);
  void ReportRefusal(const io::HttpReply& reply);
  void ReportFailure(const Problem& problem);
  void ReportSuccess();

  io::Loop& loop_;
  ApiClient& client_;
  Resource resource_;
  std::string field_selector_;
  std::string path_;
  Handlers handlers_;
  Need need_;

  State state_ = State::kListing;
  std::string version_;  // From which to resume. Empty when a list is due.
  bool listed_before_ = false;
  Stream stream_;
  WatchFailures failures_;
  Health health_;
  io::Backoff backoff_ = ApiBackoff();
  io::Backoff paged_backoff_{std::chrono::seconds(1), std::chrono::seconds(30)};  // Such a list is costly.
  io::Pending step_;  // The request or the wait of the present state.
  io::Pending probation_;
};

}  // namespace kube
