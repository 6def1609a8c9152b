#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "base/health.h"
#include "io/folder_watch.h"
#include "io/http/http.h"
#include "io/http/peer_watch.h"
#include "io/pacing.h"
#include "kube/kubelet/reconcile.h"
#include "sources/kubelet/state_reader.h"

namespace sources {

// Keeps a KubeletState current. Every trigger leads to the same round: call List, read the state files, reconcile.
// A new allocation needs no confirming, so it is taken from the files at once, ahead of its round.
class StateSource {
 public:
  struct Handlers {
    std::function<kube::Pods()> api_pods;
    std::function<void()> on_restart;  // A kubelet has answered on a new socket.
    std::function<void()> on_change;
    std::function<void()> on_confirmed;  // A round has found nothing new.
  };

  // `settings` must outlive this. Unless `required`, a machine without any trace of a kubelet is no failure.
  StateSource(io::Loop& loop, io::Transport& transport, const KubeletSettings& settings, bool required,
              Handlers handlers);

  // Each asks for a round; nothing is read before the first.
  void Refresh() { WantRound({}); }
  // For when a pod is arriving, and the kubelet is best left to admit it.
  void RefreshSoon();
  // Also asks what is allocatable.
  void RefreshAllocatable();
  // The API server's last word on a pod, which may come and go between two rounds.
  void Remember(const kube::Pod& deleted) { identities_[deleted.KubeletUid()] = kube::IdentityOf(deleted); }

  // The last good state; null before the first, and when there is no kubelet.
  const std::shared_ptr<const kube::KubeletState>& state() const { return state_; }
  bool absent() const { return absent_; }
  const Health& health() const { return health_; }

  static bool AnyTraceOfKubelet(const KubeletSettings& settings);

 private:
  void OnFileEvent(std::string_view name);
  void Glance();
  void WantRound(Duration delay);
  void StartRound();
  void Call(std::string_view method, std::function<void(std::string_view message)> on_message);
  void FinishRound();
  std::string KeepAwaitedDevices();
  void ReleaseFolderless();
  kube::Reconciliation ReconcileWith(const kube::StateFiles& files) const;
  bool Adopt(kube::Reconciliation& result);
  bool Patient();
  void EndRound(const std::string& error, bool changed, bool again);
  void Schedule(bool again);

  io::Loop& loop_;
  io::Transport& transport_;
  const KubeletSettings& settings_;
  bool required_;
  Handlers handlers_;
  Path socket_;
  io::FolderWatch folders_;
  io::PeerWatch peer_;
  bool watching_ = false;
  bool watching_all_ = false;

  StateReader reader_;
  kube::Allocatable allocatable_;
  kube::DeviceMap awaited_devices_;  // The last kubelet's, whose plugins have yet to register with this one.
  Instant awaited_until_;
  kube::PodList list_;
  std::set<std::string> uids_before_list_;
  kube::Identities identities_;
  std::set<std::string> released_;
  std::shared_ptr<const kube::KubeletState> state_;
  Health health_;
  bool failing_ = false;  // The last round did. The health follows after a while.
  Instant turned_at_;
  Instant reworded_at_;
  bool absent_ = false;

  bool busy_ = false;
  std::optional<Instant> wanted_at_;
  bool allocatable_stale_ = true;
  std::optional<std::filesystem::file_time_type> socket_time_;
  std::optional<Instant> doubting_since_;
  io::Backoff backoff_{Duration(10), Duration(3000)};
  // All of the kubelet's clients share 100 calls a second, in bursts of 10.
  io::RateLimit calls_{5, Duration(20)};
  io::Pending step_;
  io::Pending glance_;
};

}  // namespace sources
