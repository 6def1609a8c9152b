// Requests that block, each on a loop and connection of its own. Not for the thread that reports.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/format/json.h"
#include "io/event_loop.h"
#include "kube/client/client.h"
#include "kube/objects/budgets.h"

namespace agent {

kube::HttpReply Fetch(kube::HttpRequest request);

class BlockingClient {
 public:
  // Fails if `cluster` is null.
  explicit BlockingClient(const kube::Cluster* cluster);

  // The body of a PATCH is a merge patch.
  kube::HttpReply Send(const std::string& method, std::string path, const kube::Json& body = {});
  // The answer's body. Fails with the cause and the fix.
  kube::Json Require(const kube::HttpReply& reply, std::string_view verb, const kube::Resource& resource) const;
  // Null if there is none of that name. It lists, so that the agent needs no right to get.
  kube::Json Find(const kube::Resource& resource, const std::string& name);

 private:
  EventLoop loop_;
  std::unique_ptr<kube::Transport> transport_;
  kube::ApiClient client_;
};

// Fails with the reason, which may be that `cluster` is null.
std::vector<kube::Budget> FetchBudgets(const kube::Cluster* cluster, const std::string& name_space);

}  // namespace agent
