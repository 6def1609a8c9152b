#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "kube/client/watch.h"
#include "kube/objects/node.h"
#include "kube/objects/pod.h"

namespace kube {

// This node's Node and pods, as the API server has them. A change to a field that we do not keep is no change.
class ClusterSource {
 public:
  struct Handlers {
    std::function<void(bool may_have_ended)> on_pods;  // Whether any of them may have.
    std::function<void(const Pod&)> on_deleted;        // Comes before `on_pods`.
    std::function<void()> on_node;
    std::function<void()> on_health;
  };

  ClusterSource(Loop& loop, ApiClient& client, std::string node_name, Handlers handlers);

  // Nothing until it has been read, and while the API server has no such Node.
  const std::optional<Node>& node() const { return node_; }
  // Sorted by UID.
  Pods pods() const;
  Health node_health() const;
  const Health& pods_health() const { return pod_watch_.health(); }

 private:
  void OnNodeList(const Watch::Items& items);
  void SetNode(std::optional<Node> node);
  std::shared_ptr<const Pod> Read(JsonView object) const;
  void OnPodList(const Watch::Items& items);
  void OnPod(JsonView object, bool deleted);

  std::string node_name_;
  Handlers handlers_;
  std::optional<Node> node_;
  std::map<std::string, std::shared_ptr<const Pod>> pods_;  // By UID.
  Watch node_watch_;
  Watch pod_watch_;
};

}  // namespace kube
