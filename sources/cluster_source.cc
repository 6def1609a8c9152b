#include "sources/cluster_source.h"

#include <string_view>
#include <utility>

#include "base/error.h"
#include "kube/objects/pod_json.h"

namespace sources {

ClusterSource::ClusterSource(io::Loop& loop, kube::ApiClient& client, std::string node_name, Handlers handlers)
    : node_name_(std::move(node_name)),
      handlers_(std::move(handlers)),
      node_watch_(loop, client, kube::kNodes, "metadata.name=" + node_name_, NodeHandlers()),
      pod_watch_(loop, client, kube::kPods, "spec.nodeName=" + node_name_, PodHandlers()) {}

kube::Pods ClusterSource::pods() const {
  kube::Pods all;
  all.reserve(pods_.size());
  for (const auto& [uid, pod] : pods_) all.push_back(pod);
  return all;
}

Health ClusterSource::node_health() const {
  Health health = node_watch_.health();
  if (health.Good() && !node_) {
    health.error = {.cause = fmt::format("the cluster has no Node named \"{}\"", node_name_),
                    .fix = "set --node-name or NODE_NAME to this node's name in `kubectl get nodes`"};
  }
  return health;
}

kube::Watch::Handlers ClusterSource::NodeHandlers() {
  kube::Watch::Handlers handlers;
  handlers.read_list = [this](const kube::Watch::Items& items) -> kube::Watch::Reaction {
    if (items.empty()) return [this] { SetNode(std::nullopt); };
    const Json object = Json::Parse(items.front());
    return [this, listed = kube::ReadNode(object.View())] { SetNode(listed); };
  };
  handlers.read_event = [this](JsonView object, bool deleted) -> kube::Watch::Reaction {
    if (deleted) return [this] { SetNode(std::nullopt); };
    return [this, changed = kube::ReadNode(object)] { SetNode(changed); };
  };
  handlers.on_health = handlers_.on_health;
  return handlers;
}

kube::Watch::Handlers ClusterSource::PodHandlers() {
  kube::Watch::Handlers handlers;
  handlers.read_list = [this](const kube::Watch::Items& items) -> kube::Watch::Reaction {
    return [this, listed = ReadPods(items)] { SetPods(listed); };
  };
  handlers.read_event = [this](JsonView object, bool deleted) -> kube::Watch::Reaction {
    const std::shared_ptr<const kube::Pod> pod = ReadPod(object);
    if (deleted) return [this, pod] { RemovePod(*pod); };
    return [this, pod] { SetPod(pod); };
  };
  handlers.on_health = handlers_.on_health;
  return handlers;
}

void ClusterSource::SetNode(const std::optional<kube::Node>& node) {
  if (node == node_) return;
  node_ = node;
  handlers_.on_node();
}

// Returns the object that we have if nothing has changed.
std::shared_ptr<const kube::Pod> ClusterSource::ReadPod(JsonView object) const {
  auto pod = std::make_shared<kube::Pod>(kube::ReadPod(object));
  const auto known = pods_.find(pod->uid);
  if (known == pods_.end()) return pod;
  // A pod's first version tells when it came, and later ones must not change that.
  pod->arrival = known->second->arrival;
  if (*pod == *known->second) return known->second;
  return pod;
}

ClusterSource::PodsByUid ClusterSource::ReadPods(const kube::Watch::Items& items) const {
  PodsByUid listed;
  for (const std::string_view item : items) {
    const Json object = Json::Parse(item);
    const std::shared_ptr<const kube::Pod> pod = ReadPod(object.View());
    listed[pod->uid] = pod;
  }
  return listed;
}

void ClusterSource::SetPods(const PodsByUid& pods) {
  pods_ = pods;
  handlers_.on_pods(/*may_have_ended=*/true);
}

void ClusterSource::SetPod(const std::shared_ptr<const kube::Pod>& pod) {
  std::shared_ptr<const kube::Pod>& known = pods_[pod->uid];
  if (known == pod) return;
  known = pod;
  handlers_.on_pods(/*may_have_ended=*/pod->finished);
}

void ClusterSource::RemovePod(const kube::Pod& pod) {
  pods_.erase(pod.uid);
  handlers_.on_deleted(pod);
  handlers_.on_pods(/*may_have_ended=*/true);
}

}  // namespace sources
