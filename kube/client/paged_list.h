#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/format/json.h"
#include "kube/client/client.h"

namespace kube {

// Lists any number of objects, in compressed pages that are handed over as they come. A page that fails is asked for
// again a few times. Mirrors ListPager in staging/src/k8s.io/client-go/tools/pager/pager.go.
class PagedList final : public io::Operation {
 public:
  struct Query {
    Resource resource;
    std::string name_space;  // Empty for all.
    std::string field_selector;
    std::string label_selector;
    int page_size = 500;
  };

  struct Outcome {
    Problem problem;  // Empty if all objects have been handed over.
    long status = 0;  // Of the last reply.
    std::string resource_version;
  };

  struct Handlers {
    std::function<void(JsonView object)> on_item;  // If it fails, so does the list.
    std::function<void()> on_restart;              // The server could not go on, so all objects will come again.
    // After each page. `remaining` is 0 where the server does not say.
    std::function<void(int64_t remaining)> on_page;
    std::function<void(const Outcome&)> on_end;  // It may destroy this.
  };

  PagedList(io::Loop& loop, ApiClient& client, Query query, Handlers handlers);

 private:
  void AskForPage();
  void OnPage(const io::HttpReply& reply);
  void OnFailure(const io::HttpReply& reply);
  void End(const Outcome& outcome) const;

  io::Loop& loop_;
  ApiClient& client_;
  Query query_;
  Handlers handlers_;
  std::string next_;  // The server's token for the next page.
  int failures_ = 0;  // Of the present page.
  int restarts_ = 0;
  io::Backoff backoff_ = ApiBackoff();
  io::Pending step_;
};

}  // namespace kube
