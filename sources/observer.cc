#include "sources/observer.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "sources/boot_id.h"
#include "sources/uevents.h"

namespace sources {
namespace {

bool SameKubeletAddress(const kube::Node& a, const kube::Node& b) {
  return a.hostname == b.hostname && a.address == b.address && a.kubelet_port == b.kubelet_port;
}

}  // namespace

Observer::Observer(io::Loop& loop, io::Transport& transport, kube::ApiClient* client, ObserverSettings settings,
                   Handler on_snapshot)
    : loop_(loop),
      settings_(std::move(settings)),
      on_snapshot_(std::move(on_snapshot)),
      boot_id_(ReadBootId()),
      hardware_(loop, settings_.sysroot, OpenUevents(), [this] { OnNewRevision(); }) {
  const bool has_api = client != nullptr;
  if (has_api) cluster_ = std::make_unique<ClusterSource>(loop, *client, settings_.node_name, ClusterHandlers());
  if (has_api && settings_.dra)
    slices_ = std::make_unique<SliceSource>(loop, *client, settings_.node_name, settings_.sysroot,
                                            [this] { OnNewRevision(); });
  if (settings_.kubelet) {
    config_ = std::make_unique<ConfigSource>(loop, client, *settings_.kubelet, [this] { OnNewRevision(); });
    kubelet_ = std::make_unique<StateSource>(loop, transport, *settings_.kubelet, has_api, KubeletHandlers());
  }
  if (has_api && kubelet_ && !settings_.katalyst_socket.empty())
    katalyst_ =
        std::make_unique<KatalystSource>(loop, transport, settings_.katalyst_socket, [this] { OnNewRevision(); });
  OnNewRevision();
}

ClusterSource::Handlers Observer::ClusterHandlers() {
  ClusterSource::Handlers handlers;
  handlers.on_pods = [this](bool may_have_ended) { OnPods(may_have_ended); };
  handlers.on_deleted = [this](const kube::Pod& pod) {
    if (kubelet_) kubelet_->Remember(pod);
  };
  handlers.on_node = [this] { OnNode(); };
  handlers.on_health = [this] { OnClusterHealth(); };
  return handlers;
}

StateSource::Handlers Observer::KubeletHandlers() {
  StateSource::Handlers handlers;
  handlers.api_pods = [this] { return cluster_ ? cluster_->pods() : kube::Pods(); };
  handlers.api_is_current = [this] { return cluster_ && cluster_->pods_health().Good(); };
  handlers.on_restart = [this] {
    config_due_ = true;
    OnNewRevision();
  };
  handlers.on_change = [this] { OnNewRevision(); };
  handlers.on_confirmed = [this] { UpdateSoon(); };
  return handlers;
}

void Observer::OnPods(bool may_have_ended) {
  if (katalyst_) katalyst_->Follow(cluster_->pods());
  if (may_have_ended) {
    if (kubelet_) kubelet_->Refresh();
    UpdateSoon();
    return;
  }
  if (kubelet_) kubelet_->RefreshSoon();
  // The kubelet's decision may be the very next event, and the audit needs to see the pod before it.
  if (stage_ == Stage::kRunning) {
    Update();
  } else {
    UpdateSoon();
  }
}

void Observer::OnNode() {
  if (const std::optional<kube::Node>& node = cluster_->node()) {
    if (!last_node_ || !SameKubeletAddress(*node, *last_node_)) config_due_ = true;
    // A device plugin that dies writes no checkpoint, but changes the Node.
    if (kubelet_ && last_node_ && node->allocatable != last_node_->allocatable) kubelet_->RefreshAllocatable();
    last_node_ = node;
  }
  OnNewRevision();
}

void Observer::OnClusterHealth() {
  const Health& pods = cluster_->pods_health();
  // A role that has just been bound brings the right to the slices too.
  if (slices_ && pods_were_failing_ && pods.Good()) slices_->RetryNow();
  pods_were_failing_ = !pods.error.empty();
  OnNewRevision();
}

void Observer::OnNewRevision() {
  ++revision_;
  UpdateSoon();
}

// Through the loop, so that news that comes together makes one snapshot.
void Observer::UpdateSoon() {
  if (!update_) update_ = loop_.After({}, [this] { Update(); });
}

void Observer::Update() {
  update_.reset();
  if (stage_ == Stage::kAwaitingPods) AskKubeletOncePodsAreKnown();
  ReadConfigIfDue();
  if (stage_ == Stage::kAwaitingSources && AllHaveAnswered()) stage_ = Stage::kRunning;
  if (stage_ == Stage::kRunning) on_snapshot_(MakeSnapshot());
}

void Observer::AskKubeletOncePodsAreKnown() {
  if (cluster_ && !cluster_->pods_health().Tried()) return;
  stage_ = Stage::kAwaitingSources;
  if (kubelet_) kubelet_->Refresh();
}

void Observer::ReadConfigIfDue() {
  if (!config_due_ || !HasKubelet() || !kubelet_->health().Tried()) return;
  const bool awaiting_node = cluster_ && !last_node_ && !cluster_->node_health().Tried();
  if (awaiting_node) return;
  config_due_ = false;
  config_->Refresh(last_node_);
}

std::vector<snapshot::SourceHealth> Observer::Sources() const {
  using snapshot::Source;
  std::vector<snapshot::SourceHealth> all;
  all.push_back({.source = Source::kHardware, .health = hardware_.health()});
  if (cluster_) {
    all.push_back({.source = Source::kNode, .health = cluster_->node_health()});
    all.push_back({.source = Source::kPods, .health = cluster_->pods_health()});
  }
  if (HasKubelet()) {
    all.push_back({.source = Source::kKubelet, .health = kubelet_->health()});
    all.push_back({.source = Source::kKubeletConfig, .health = config_->health()});
  }
  return all;
}

bool Observer::AllHaveAnswered() const {
  if ((slices_ && !slices_->health().Tried()) || (katalyst_ && !katalyst_->ready())) return false;
  return std::ranges::all_of(Sources(), [](const snapshot::SourceHealth& one) { return one.health.Tried(); });
}

std::shared_ptr<const snapshot::Snapshot> Observer::MakeSnapshot() {
  auto made = std::make_shared<snapshot::Snapshot>();
  made->node_name = settings_.node_name;
  made->boot_id = boot_id_;
  made->revision = revision_;
  made->taken = std::chrono::system_clock::now();
  made->sources = Sources();
  made->machine = hardware_.machine();
  if (cluster_) {
    made->node = cluster_->node();
    made->pods = cluster_->pods();
  }
  if (slices_) {
    made->dra_devices = slices_->DevicesOn(made->machine);
    if (made->dra_devices) made->dra_drivers = kube::DriversOf(*made->dra_devices);
    made->dra_problem = slices_->health().error;
  }
  if (katalyst_) {
    made->has_katalyst_allocator = katalyst_->present();
    made->katalyst = katalyst_->allocations();
    made->katalyst_problem = katalyst_->problem();
  }
  if (!kubelet_) made->kubelet_presence = snapshot::KubeletPresence::kIgnored;
  if (HasKubelet()) AddKubelet(*made);
  return made;
}

void Observer::AddKubelet(snapshot::Snapshot& snapshot) {
  snapshot.kubelet_presence = snapshot::KubeletPresence::kPresent;
  snapshot.kubelet = kubelet_->state();
  snapshot.kubelet_config = config_->config();
  snapshot.configz_problem = config_->configz_problem();
  if (!snapshot.kubelet) return;
  if (snapshot.node) snapshot.kubelet = unhealthy_devices_.AddTo(snapshot.kubelet, snapshot.node->capacity);
  // The state files say for certain which managers are static. Flags may overrule the configuration's files.
  if (snapshot.kubelet_config) {
    snapshot.kubelet_config->static_cpus = snapshot.kubelet->static_cpus;
    snapshot.kubelet_config->static_memory = snapshot.kubelet->static_memory;
  }
}

}  // namespace sources
