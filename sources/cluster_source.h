#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "kube/client/watch.h"
#include "kube/objects/node.h"
#include "kube/objects/pod.h"

namespace sources {

// This node's Node and pods, as the API server has them. A change to a field that we do not keep is no change.
class ClusterSource {
 public:
  struct Handlers {
    std::function<void(bool may_have_ended)> on_pods;  // Whether any of them may have.
    std::function<void(const kube::Pod&)> on_deleted;  // Comes before `on_pods`.
    std::function<void()> on_node;
    std::function<void()> on_health;
  };

  ClusterSource(io::Loop& loop, kube::ApiClient& client, std::string node_name, Handlers handlers);

  // Nothing until it has been read, and while the API server has no such Node.
  const std::optional<kube::Node>& node() const { return node_; }
  // Sorted by UID. A pod stays the same object until it changes.
  kube::Pods pods() const;
  // A watch that works, and finds no such Node, is a failure too.
  Health node_health() const;
  const Health& pods_health() const { return pod_watch_.health(); }

 private:
  using PodsByUid = std::map<std::string, std::shared_ptr<const kube::Pod>>;

  kube::Watch::Handlers NodeHandlers();
  kube::Watch::Handlers PodHandlers();
  void SetNode(const std::optional<kube::Node>& node);
  std::shared_ptr<const kube::Pod> ReadPod(JsonView object) const;
  PodsByUid ReadPods(const kube::Watch::Items& items) const;
  void SetPods(const PodsByUid& pods);
  void SetPod(const std::shared_ptr<const kube::Pod>& pod);
  void RemovePod(const kube::Pod& pod);

  std::string node_name_;
  Handlers handlers_;
  std::optional<kube::Node> node_;
  PodsByUid pods_;
  kube::Watch node_watch_;
  kube::Watch pod_watch_;
};

}  // namespace sources
