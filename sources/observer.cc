#include "sources/observer.h"

#include <algorithm>

namespace sources {

Observer::Observer(io::Loop& loop, io::Transport& transport, kube::ApiClient* client, ObserverSettings settings,
                   Handler on_snapshot)
    : loop_(loop),
      settings_(std::move(settings)),
      on_snapshot_(std::move(on_snapshot)),
      hardware_(loop, settings_.sysroot, [this] { Changed(); }) {
  if (client != nullptr) {
    cluster_ = std::make_unique<ClusterSource>(
        loop, *client, settings_.node_name,
        ClusterSource::Handlers{.on_pods = [this](bool may_have_ended) { OnPods(may_have_ended); },
                                .on_deleted =
                                    [this](const kube::Pod& pod) {
                                      if (kubelet_) kubelet_->Remember(pod);
                                    },
                                .on_node = [this] { OnNode(); },
                                .on_health = [this] { Changed(); }});
  }
  if (settings_.kubelet) {
    config_ = std::make_unique<ConfigSource>(loop, client, *settings_.kubelet, [this] { Changed(); });
    // A node of a cluster has a kubelet: not finding it is a fault, such as a missing mount.
    kubelet_ = std::make_unique<StateSource>(
        loop, transport, *settings_.kubelet, client != nullptr,
        StateSource::Handlers{.api_pods = [this] { return cluster_ ? cluster_->pods() : kube::Pods(); },
                              .on_restart =
                                  [this] {
                                    config_due_ = true;
                                    Changed();
                                  },
                              .on_change = [this] { Changed(); },
                              .on_confirmed = [this] { EmitSoon(); }});
  }
  Changed();
}

void Observer::OnPods(bool may_have_ended) {
  if (kubelet_) may_have_ended ? kubelet_->Refresh() : kubelet_->RefreshSoon();
  // The kubelet's decision may be the very next event, and the audit needs to see the pod before it.
  may_have_ended || !started_ ? EmitSoon() : Emit();
}

void Observer::OnNode() {
  const std::optional<kube::Node>& node = cluster_->node();
  const auto endpoint = [](const kube::Node& of) { return std::tie(of.hostname, of.address, of.kubelet_port); };
  if (node && (!last_node_ || endpoint(*node) != endpoint(*last_node_))) config_due_ = true;
  // A device plugin that dies writes no checkpoint, but changes the Node.
  if (kubelet_ && node && last_node_ && node->allocatable != last_node_->allocatable) kubelet_->RefreshAllocatable();
  if (node) last_node_ = node;
  Changed();
}

void Observer::ReadConfigWhenPossible() {
  if (!config_due_ || !kubelet_ || !kubelet_->health().Tried() || kubelet_->absent()) return;
  if (cluster_ && !last_node_ && !cluster_->node_health().Tried()) return;
  config_due_ = false;
  config_->Refresh(last_node_);
}

void Observer::Changed() {
  ++revision_;
  EmitSoon();
}

void Observer::EmitSoon() {
  if (!emit_) emit_ = loop_.After({}, [this] { Emit(); });
}

std::vector<snapshot::SourceHealth> Observer::Sources() const {
  using snapshot::Source;
  std::vector<snapshot::SourceHealth> sources = {{Source::kHardware, hardware_.health()}};
  if (cluster_)
    sources.insert(sources.end(), {{Source::kNode, cluster_->node_health()}, {Source::kPods, cluster_->pods_health()}});
  if (kubelet_ && !kubelet_->absent())
    sources.insert(sources.end(),
                   {{Source::kKubelet, kubelet_->health()}, {Source::kKubeletConfig, config_->health()}});
  return sources;
}

// The kubelet lists healthy devices only. One that has dropped out is unhealthy, and not removed, for as long as the
// Node's capacity still counts more than are healthy.
std::shared_ptr<const kube::KubeletState> Observer::WithUnhealthyDevices(const std::optional<kube::Node>& node) {
  const auto& state = kubelet_->state();
  if (!state || !node) return state;
  std::map<std::string, int64_t> healthy;
  for (const auto& [device, nodes] : state->healthy_devices) ++healthy[device.resource];
  kube::DeviceMap missing = std::exchange(devices_seen_, state->healthy_devices);
  std::erase_if(missing, [&](const auto& entry) {
    const kube::DeviceId& device = entry.first;
    return state->healthy_devices.contains(device) ||
           kube::AmountOf(node->capacity, device.resource).Value() <= healthy[device.resource];
  });
  if (missing.empty()) return state;
  devices_seen_.insert(missing.begin(), missing.end());
  auto completed = std::make_shared<kube::KubeletState>(*state);
  completed->unhealthy_devices.merge(missing);
  return completed;
}

void Observer::Emit() {
  emit_.reset();
  // The kubelet is first asked when the pods are known, so that its first state already tells them apart.
  if (kubelet_ && !kubelet_asked_ && (!cluster_ || cluster_->pods_health().Tried())) {
    kubelet_asked_ = true;
    kubelet_->Refresh();
  }
  ReadConfigWhenPossible();
  auto snapshot = std::make_shared<snapshot::Snapshot>();
  snapshot->sources = Sources();
  started_ = started_ || std::ranges::all_of(snapshot->sources, [](const auto& one) { return one.health.Tried(); });
  if (!started_) return;
  snapshot->node_name = settings_.node_name;
  snapshot->boot_id = boot_id_;
  snapshot->revision = revision_;
  snapshot->taken = std::chrono::system_clock::now();
  if (!kubelet_) snapshot->kubelet_presence = snapshot::KubeletPresence::kIgnored;
  snapshot->machine = hardware_.machine();
  if (cluster_) {
    snapshot->node = cluster_->node();
    snapshot->pods = cluster_->pods();
  }
  if (kubelet_ && !kubelet_->absent()) {
    snapshot->kubelet_presence = snapshot::KubeletPresence::kPresent;
    snapshot->kubelet = WithUnhealthyDevices(snapshot->node);
    snapshot->kubelet_config = config_->config();
    if (snapshot->kubelet && snapshot->kubelet_config) {
      snapshot->kubelet_config->static_cpus = snapshot->kubelet->static_cpus;
      snapshot->kubelet_config->static_memory = snapshot->kubelet->static_memory;
    }
    snapshot->configz_problem = config_->configz_problem();
  }
  on_snapshot_(std::move(snapshot));
}

}  // namespace sources
