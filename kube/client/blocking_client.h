// Requests that block, each on a loop and connection of its own. Not for the thread that reports.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/format/json.h"
#include "io/event_loop.h"
#include "kube/client/client.h"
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

 private:
  io::EventLoop loop_;
  std::unique_ptr<io::Transport> transport_;
  ApiClient client_;
};

// Fails with the reason, which may be that `cluster` is null.
std::vector<Budget> FetchBudgets(const Cluster* cluster, const std::string& name_space);

}  // namespace kube
