#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "snapshot/snapshot.h"
#include "sources/boot_id.h"
#include "sources/cluster_source.h"
#include "sources/hardware_source.h"
#include "sources/kubelet/config_source.h"
#include "sources/kubelet/state_source.h"

namespace sources {

struct ObserverSettings {
  std::string node_name;
  Path sysroot = "/";
  std::optional<KubeletSettings> kubelet;  // Nothing: do not look for one.
};

// Runs all the sources, and makes a snapshot whenever one has news.
class Observer {
 public:
  using Handler = std::function<void(std::shared_ptr<const snapshot::Snapshot>)>;

  // `client` is null when standalone. The first snapshot comes when every source has answered or failed.
  Observer(io::Loop& loop, io::Transport& transport, kube::ApiClient* client, ObserverSettings settings,
           Handler on_snapshot);

 private:
  void OnPods(bool may_have_ended);
  void OnNode();
  void ReadConfigWhenPossible();
  void Changed();
  void EmitSoon();
  void Emit();
  std::vector<snapshot::SourceHealth> Sources() const;
  std::shared_ptr<const kube::KubeletState> WithUnhealthyDevices(const std::optional<kube::Node>& node);

  io::Loop& loop_;
  ObserverSettings settings_;
  Handler on_snapshot_;
  std::string boot_id_ = ReadBootId();
  HardwareSource hardware_;
  std::unique_ptr<ClusterSource> cluster_;
  std::unique_ptr<StateSource> kubelet_;
  std::unique_ptr<ConfigSource> config_;
  std::optional<kube::Node> last_node_;
  bool kubelet_asked_ = false;
  bool config_due_ = true;
  kube::DeviceMap devices_seen_;
  uint64_t revision_ = 0;
  bool started_ = false;
  io::Pending emit_;
};

}  // namespace sources
