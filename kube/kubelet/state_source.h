#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "kube/health.h"
#include "kube/io/folder_watch.h"
#include "kube/io/http.h"
#include "kube/io/pacing.h"
#include "kube/kubelet/reconcile.h"
#include "kube/kubelet/settings.h"

namespace kube {

// Keeps a KubeletState current. Every trigger leads to the same round: call List, read the state files, reconcile.
class StateSource {
 public:
  struct Handlers {
    std::function<Pods()> api_pods;
    std::function<void()> on_restart;  // A kubelet has answered on a new socket.
    std::function<void()> on_change;
  };

  // `settings` must outlive this. Unless `required`, a machine without any trace of a kubelet is no failure.
  StateSource(Loop& loop, Transport& transport, const KubeletSettings& settings, bool required, Handlers handlers);

  // Nothing is read before the first call. Asks for a round, at once unless one is running or the kubelet's rate limit
  // is near.
  void Refresh();
  // Also asks what is allocatable.
  void RefreshAllocatable();

  // The last good state; null before the first, and when there is no kubelet.
  const std::shared_ptr<const KubeletState>& state() const { return state_; }
  bool absent() const { return absent_; }
  const Health& health() const { return health_; }

  static bool AnyTraceOfKubelet(const KubeletSettings& settings);

 private:
  void OnFileEvent(std::string_view name);
  void StartRound();
  void Call(std::string_view method, std::function<void(std::string_view message)> on_message);
  void FinishRound(const PodList& list);
  std::string ReadFiles();
  bool Patient();
  void EndRound(const std::string& error, bool changed, bool again);
  void Schedule(bool again);

  Loop& loop_;
  Transport& transport_;
  const KubeletSettings& settings_;
  bool required_;
  Handlers handlers_;
  Path socket_;
  FolderWatch folders_;
  bool watching_ = false;

  // Each is the last good reading.
  std::optional<CpuFile> cpu_file_;
  std::optional<MemoryFile> memory_file_;
  std::optional<DeviceFile> device_file_;
  Allocatable allocatable_;

  std::set<std::string> known_uids_;
  Identities identities_;
  std::set<std::string> released_;
  std::shared_ptr<const KubeletState> state_;
  Health health_{.name = "kubelet"};
  bool absent_ = false;

  bool busy_ = false;
  bool wanted_ = false;
  bool allocatable_stale_ = true;
  std::optional<std::filesystem::file_time_type> socket_time_;
  std::optional<Instant> doubting_since_;
  Backoff backoff_{Duration(10), Duration(3000)};
  // All of the kubelet's clients share 100 calls a second, in bursts of 10.
  RateLimit calls_{6, Duration(20)};
  Pending step_;
};

}  // namespace kube
