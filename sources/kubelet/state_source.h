#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include "base/health.h"
#include "io/http/http.h"
#include "io/loop.h"
#include "sources/kubelet/debounced_health.h"
#include "sources/kubelet/device_plugin_grace.h"
#include "sources/kubelet/holder_ledger.h"
#include "sources/kubelet/kubelet_files.h"
#include "sources/kubelet/kubelet_watch.h"
#include "sources/kubelet/pod_resources_client.h"
#include "sources/kubelet/round_scheduler.h"
#include "sources/kubelet/state_reader.h"

namespace sources {

// Keeps a KubeletState current. Every trigger leads to the same round: call List, read the state files, reconcile.
// A new allocation needs no confirming, so it is taken from the files at once, ahead of its round.
// docs/architecture.md has the diagram of its states.
class StateSource {
 public:
  // What the rounds so far have come to.
  enum class Standing : uint8_t {
    kUnread,      // No round has given a state. The health says why, once one has ended.
    kAbsent,      // There is no trace of a kubelet, and none is required.
    kCurrent,     // The last round succeeded. Only now are new allocations taken ahead of their round.
    kFaltering,   // Rounds have failed for less than a second, which is no news yet.
    kFailing,     // For longer. The last good state stands.
    kRecovering,  // Rounds have succeeded again for less than a second.
  };

  struct Handlers {
    std::function<kube::Pods()> api_pods;
    std::function<void()> on_restart;                             // A kubelet has answered on a new socket.
    std::function<void()> on_change;                              // Of the state or the health.
    std::function<void()> on_confirmed;                           // A round has found nothing new.
    std::function<bool()> api_is_current = [] { return false; };  // Whether `api_pods` follows the API server.
  };

  // `settings` must outlive this. `has_api` says that an API server tells of the pods. A node of a cluster has a
  // kubelet, so finding no trace of one is then a failure, such as a missing mount.
  StateSource(io::Loop& loop, io::Transport& transport, const KubeletSettings& settings, bool has_api,
              Handlers handlers);

  // Each asks for a round; nothing is read before the first.
  void Refresh();
  // For when a pod is arriving, and the kubelet is best left to admit it.
  void RefreshSoon();
  // Also asks what is allocatable.
  void RefreshAllocatable();
  // The API server's last word on a pod, which may come and go between two rounds.
  void Remember(const kube::Pod& deleted) { ledger_.Remember(deleted); }

  // The last good state; null while unread or absent.
  const std::shared_ptr<const kube::KubeletState>& state() const { return ledger_.state(); }
  Standing standing() const;
  bool absent() const { return absent_; }
  const Health& health() const { return health_.health(); }

 private:
  struct RoundResult {
    Problem problem;
    bool changed = false;    // The state has, or whether there is a kubelet.
    bool unsettled = false;  // The sources disagree, and only asking again shows when that ends.
  };

  void OnKubeletEvent(KubeletEvent event);
  void TakeNewAllocations();

  // The steps of a round, in order.
  void StartRound();
  void AskAllocatable();
  void AskList();
  void OnCallFailed(const PodResourcesClient::Failure& failure);
  void OnListed();
  Problem WhyStillStarting(const kube::StateFiles& files, const KubeletRun& run) const;
  void NoticeRestart(const KubeletRun& run);
  void ReconcileRound(const KubeletRun& run, const Problem& file_problem);
  void EndRound(const RoundResult& result);

  // For what is most likely over in a moment. Ends the round without a result and repeats it, unless the doubt has
  // already lasted too long. Returns whether it did.
  bool WaitOutDoubt();
  Problem ReadFiles();

  io::Loop& loop_;
  const KubeletSettings& settings_;
  bool has_api_;
  Handlers handlers_;

  KubeletWatch watch_;
  RoundScheduler rounds_;
  PodResourcesClient client_;
  StateReader reader_;
  HolderLedger ledger_;
  DevicePluginGrace plugins_;
  DebouncedHealth health_;

  bool absent_ = false;
  kube::Allocatable allocatable_;
  bool allocatable_stale_ = true;
  std::optional<std::filesystem::file_time_type> kubelet_started_;
  std::optional<Instant> doubting_since_;  // Until a round finds the files whole.
  io::Pending new_allocations_;
  io::Pending after_plugin_;
};

}  // namespace sources
