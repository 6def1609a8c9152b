#pragma once

#include <functional>
#include <string>

#include "base/format/json.h"
#include "base/health.h"
#include "kube/client/client.h"

namespace kube {

// Follows the objects that a field selector picks: lists once, watches from there, and lists again only when the
// server can no longer resume the watch. It never gives up.
class Watch {
 public:
  // The JSON text of each, so that only one at a time needs to be held as a tree.
  using Items = std::vector<std::string_view>;

  // A handler that throws makes the watch fail with that message and start over.
  struct Handlers {
    std::function<void(const Items& items)> on_list;  // Replaces all that came before.
    std::function<void(JsonView object, bool deleted)> on_event;
    std::function<void()> on_health;
  };

  Watch(io::Loop& loop, ApiClient& client, Resource resource, const std::string& field_selector, Handlers handlers);

  const Health& health() const { return health_; }

 private:
  void List();
  void OnList(const io::HttpReply& reply);
  void Follow();
  void OnData(std::string_view data);
  bool OnEvent(const Json& event);
  void OnError(JsonView status);
  void OnEnd(const io::HttpReply& reply);
  void ResetBackoffIfHealthy();
  void Retry(Duration delay);
  void Refused(const io::HttpReply& reply);
  void Succeeded();
  void Failed(const Problem& problem);

  io::Loop& loop_;
  ApiClient& client_;
  Resource resource_;
  std::string path_;
  Handlers handlers_;
  Health health_;
  io::Backoff backoff_ = ApiBackoff();
  std::string version_;  // Empty when a list is due.
  bool listed_before_ = false;
  int throttled_ = 0;           // Times since a watch last opened.
  int errors_ = 0;              // Watches in a row that the server has opened and then failed.
  Duration longest_in_vain_{};  // That one of those was open without bringing anything.
  std::string followed_from_;
  std::optional<Instant> opened_;
  std::string partial_line_;
  io::Pending step_;
  io::Pending proof_;
};

}  // namespace kube
