#include "sources/cluster_source.h"

#include "base/error.h"
#include "kube/objects/pod_json.h"

namespace sources {

ClusterSource::ClusterSource(io::Loop& loop, kube::ApiClient& client, std::string node_name, Handlers handlers)
    : node_name_(std::move(node_name)),
      handlers_(std::move(handlers)),
      node_watch_(loop, client, kube::kNodes, "metadata.name=" + node_name_,
                  {.on_list = [this](const kube::Watch::Items& items) { OnNodeList(items); },
                   .on_event =
                       [this](JsonView object, bool deleted) {
                         SetNode(deleted ? std::nullopt : std::optional(kube::ReadNode(object)));
                       },
                   .on_health = handlers_.on_health}),
      pod_watch_(loop, client, kube::kPods, "spec.nodeName=" + node_name_,
                 {.on_list = [this](const kube::Watch::Items& items) { OnPodList(items); },
                  .on_event = [this](JsonView object, bool deleted) { OnPod(object, deleted); },
                  .on_health = handlers_.on_health}) {}

kube::Pods ClusterSource::pods() const {
  kube::Pods pods;
  pods.reserve(pods_.size());
  for (const auto& [uid, pod] : pods_) pods.push_back(pod);
  return pods;
}

Health ClusterSource::node_health() const {
  Health health = node_watch_.health();
  if (health.Good() && !node_) {
    health.error = {.cause = fmt::format("the cluster has no Node named \"{}\"", node_name_),
                    .fix = "set --node-name or NODE_NAME to this node's name in `kubectl get nodes`"};
  }
  return health;
}

void ClusterSource::OnNodeList(const kube::Watch::Items& items) {
  SetNode(items.empty() ? std::nullopt : std::optional(kube::ReadNode(Json::Parse(items.front()).View())));
}

void ClusterSource::SetNode(std::optional<kube::Node> node) {
  if (node == node_) return;
  node_ = std::move(node);
  handlers_.on_node();
}

// A pod's first version tells when it came, and later ones must not change that.
std::shared_ptr<const kube::Pod> ClusterSource::Read(JsonView object) const {
  auto pod = std::make_shared<kube::Pod>(kube::ReadPod(object));
  const auto known = pods_.find(pod->uid);
  if (known == pods_.end()) return pod;
  pod->arrival = known->second->arrival;
  return *pod == *known->second ? known->second : pod;
}

void ClusterSource::OnPodList(const kube::Watch::Items& items) {
  decltype(pods_) listed;
  for (const std::string_view item : items) {
    const auto pod = Read(Json::Parse(item).View());
    listed[pod->uid] = pod;
  }
  pods_ = std::move(listed);
  handlers_.on_pods(true);
}

void ClusterSource::OnPod(JsonView object, bool deleted) {
  const auto pod = Read(object);
  if (deleted) {
    pods_.erase(pod->uid);
    handlers_.on_deleted(*pod);
  } else if (std::exchange(pods_[pod->uid], pod) == pod) {
    return;
  }
  handlers_.on_pods(deleted || pod->finished);
}

}  // namespace sources
