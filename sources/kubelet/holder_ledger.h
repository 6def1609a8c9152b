#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/time.h"
#include "kube/kubelet/reconcile.h"
#include "sources/kubelet/kubelet_files.h"

namespace sources {

// What one reconciliation hands to the next: the last List, who each UID was, which are gone, and the state so far.
class HolderLedger {
 public:
  explicit HolderLedger(bool has_api) : has_api_(has_api) {}

  // `uids_before` are those that the state files had before `list` was asked for.
  void TakeList(kube::PodList list, std::set<std::string> uids_before);
  // Call after TakeList, with what else bears on the pods that the List lacks. `pod_folders` are sorted UIDs, and
  // nothing if they are hidden.
  void Corroborate(const KubeletRun& run, bool api_is_current, std::optional<std::vector<std::string>> pod_folders);
  void Remember(const kube::Pod& deleted) { identities_[deleted.KubeletUid()] = kube::IdentityOf(deleted); }

  // By the last List. Nothing is kept of the result until it is adopted.
  kube::Reconciliation Reconcile(const kube::StateFiles& files, const kube::Allocatable& allocatable,
                                 const kube::Pods& api_pods) const;
  // Returns whether the state has changed. Unless `all_files_read`, the last good content of one took part, which may
  // be of the kubelet before.
  bool Adopt(kube::Reconciliation result, bool all_files_read = true);
  // For a result whose state must not be used. It still tells how far the kubelet has got.
  void PassOver(const kube::Reconciliation& result);
  void DropState() { state_.reset(); }

  // Null until one is adopted. It stays the same object while it is equal.
  const std::shared_ptr<const kube::KubeletState>& state() const { return state_; }

 private:
  bool has_api_;
  kube::PodList list_;
  std::set<std::string> uids_before_list_;
  KubeletRun run_;                                 // At the last List.
  std::optional<Duration> last_without_api_pods_;  // The kubelet's age when it last listed none, in this run.
  kube::Corroboration corroboration_;
  kube::Identities identities_;
  std::set<std::string> released_;
  std::shared_ptr<const kube::KubeletState> state_;
};

}  // namespace sources
