#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "snapshot/snapshot.h"
#include "sources/cluster_source.h"
#include "sources/hardware_source.h"
#include "sources/katalyst_source.h"
#include "sources/kubelet/config_source.h"
#include "sources/kubelet/state_source.h"
#include "sources/kubelet/unhealthy_devices.h"
#include "sources/slice_source.h"

namespace sources {

struct ObserverSettings {
  std::string node_name;
  Path sysroot = "/";
  std::optional<KubeletSettings> kubelet;  // Nothing: do not look for one.
  Path katalyst_socket;                    // Of Katalyst's own allocator. Empty: do not ask it.
  bool dra = false;                        // Whether to follow the node's ResourceSlices.
};

// Runs all the sources, tells each what the others have learnt, and makes a snapshot whenever one has news.
class Observer {
 public:
  // It goes through these in order, and never back. A source that has failed has answered too.
  enum class Stage : uint8_t {
    kAwaitingPods,     // The kubelet is not asked yet, so that its first state can already tell the pods apart.
    kAwaitingSources,  // No snapshot is made until each has answered.
    kRunning,
  };

  using Handler = std::function<void(std::shared_ptr<const snapshot::Snapshot>)>;

  // `client` is null when standalone. Fails if the hardware cannot be probed.
  Observer(io::Loop& loop, io::Transport& transport, kube::ApiClient* client, ObserverSettings settings,
           Handler on_snapshot);

  Stage stage() const { return stage_; }

 private:
  ClusterSource::Handlers ClusterHandlers();
  StateSource::Handlers KubeletHandlers();
  void OnPods(bool may_have_ended);
  void OnNode();
  void OnClusterHealth();
  // Anything but the pods has changed.
  void OnNewRevision();

  void UpdateSoon();
  // Sets going whatever source was waiting for another, and makes a snapshot if it may.
  void Update();
  void AskKubeletOncePodsAreKnown();
  void ReadConfigIfDue();

  bool HasKubelet() const { return kubelet_ && !kubelet_->absent(); }
  std::vector<snapshot::SourceHealth> Sources() const;
  bool AllHaveAnswered() const;
  std::shared_ptr<const snapshot::Snapshot> MakeSnapshot();
  void AddKubelet(snapshot::Snapshot& snapshot);

  io::Loop& loop_;
  ObserverSettings settings_;
  Handler on_snapshot_;
  std::string boot_id_;
  HardwareSource hardware_;
  std::unique_ptr<ClusterSource> cluster_;  // Null when standalone.
  std::unique_ptr<SliceSource> slices_;     // Null then too, and when the settings say so.
  std::unique_ptr<StateSource> kubelet_;    // These two are null when the settings say not to look for one.
  std::unique_ptr<ConfigSource> config_;
  std::unique_ptr<KatalystSource> katalyst_;  // Null without a cluster or a kubelet.
  UnhealthyDevices unhealthy_devices_;

  Stage stage_ = Stage::kAwaitingPods;
  std::optional<kube::Node> last_node_;  // It outlasts a deletion, and so still says where the kubelet is.
  bool config_due_ = true;
  bool pods_were_failing_ = false;
  uint64_t revision_ = 0;
  io::Pending update_;
};

}  // namespace sources
