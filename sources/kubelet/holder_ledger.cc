#include "sources/kubelet/holder_ledger.h"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <utility>

namespace sources {
namespace {

// How long a new kubelet may take to learn of its pods.
constexpr Duration kKubeletStart = std::chrono::seconds(5);

}  // namespace

void HolderLedger::TakeList(kube::PodList list, std::set<std::string> uids_before) {
  list_ = std::move(list);
  uids_before_list_ = std::move(uids_before);
}

void HolderLedger::DoWithoutApiPods(Duration kubelet_age, const std::vector<std::string>& pod_folders) {
  // A new kubelet's silence about old holders proves nothing yet, so only what was gone before stays gone.
  if (kubelet_age < kKubeletStart) uids_before_list_ = released_;
  // An old entry looks like that of some listed pod's init container, but only a pod that runs has a folder.
  if (!pod_folders.empty())
    std::ranges::set_difference(uids_before_list_, pod_folders, std::inserter(released_, released_.end()));
}

kube::Reconciliation HolderLedger::Reconcile(const kube::StateFiles& files, const kube::Allocatable& allocatable,
                                             const kube::Pods& api_pods) const {
  return kube::Reconcile({.files = files,
                          .list = list_,
                          .allocatable = allocatable,
                          .api_pods = api_pods,
                          .uids_before_list = uids_before_list_,
                          .remembered = identities_,
                          .released = released_,
                          .has_api = has_api_});
}

bool HolderLedger::Adopt(kube::Reconciliation result) {
  identities_ = std::move(result.identities);
  released_ = std::move(result.released);
  if (state_ && *state_ == result.state) return false;
  state_ = std::make_shared<const kube::KubeletState>(std::move(result.state));
  return true;
}

}  // namespace sources
