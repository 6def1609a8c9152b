// Requests that block, each on a loop and connection of its own. Not for the thread that reports.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/format/json.h"
#include "io/event_loop.h"
#include "kube/client/client.h"
#include "kube/client/paged_list.h"
#include "kube/objects/budgets.h"

namespace kube {

class BlockingClient {
 public:
  // Fails if `cluster` is null.
  explicit BlockingClient(const Cluster* cluster);

  // The body of a PATCH is a merge patch.
  io::HttpReply Send(const std::string& method, std::string path, const Json& body = {});
  // The answer's body. Fails as unavailable, with the cause and the fix.
  Json Require(const io::HttpReply& reply, std::string_view verb, const Resource& resource) const;
  // Null if there is none of that name. It lists, so that the agent needs no right to get.
  Json Find(const Resource& resource, const std::string& name);
  // Whether this user may make a request with those ResourceAttributes. Fails if the server does not say.
  bool IsAllowed(Json attributes);

  // `on_end` is not used. The others are as for a PagedList.
  struct List {
    PagedList::Query query;
    PagedList::Handlers handlers;
  };
  // Runs the lists side by side, and gives the outcome of each.
  std::vector<PagedList::Outcome> Run(std::vector<List> lists);
  // All the objects at once. Fails as unavailable, with the cause and the fix.
  std::vector<Json> ListAll(PagedList::Query query);

 private:
  io::EventLoop loop_;
  std::unique_ptr<io::Transport> transport_;
  ApiClient client_;
};

// These fail with the reason, which may be that `cluster` is null.
std::vector<Budget> FetchBudgets(BlockingClient& client, const std::string& name_space);
std::vector<Budget> FetchBudgets(const Cluster* cluster, const std::string& name_space);

}  // namespace kube
