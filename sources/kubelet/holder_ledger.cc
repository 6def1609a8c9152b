#include "sources/kubelet/holder_ledger.h"

#include <chrono>
#include <utility>

namespace sources {
namespace {

// How long a new kubelet may take to learn of its pods.
constexpr Duration kKubeletStart = std::chrono::seconds(5);
// The same for one that reaches the API server late. It counts from the List before, which may be 3 s older.
constexpr Duration kApiPodsArrive = std::chrono::seconds(10);

}  // namespace

void HolderLedger::TakeList(kube::PodList list, std::set<std::string> uids_before) {
  list_ = std::move(list);
  uids_before_list_ = std::move(uids_before);
}

void HolderLedger::Corroborate(const KubeletRun& run, bool api_is_current,
                               std::optional<std::vector<std::string>> pod_folders) {
  if (run.started != run_.started) {
    corroboration_ = {.remembered_is_of_last_run = true};
    last_without_api_pods_.reset();
  }
  run_ = run;
  corroboration_.had_time_to_start = run.age >= kKubeletStart;
  corroboration_.had_time_for_api_pods = !last_without_api_pods_ || run.age - *last_without_api_pods_ >= kApiPodsArrive;
  corroboration_.api_is_current = api_is_current;
  corroboration_.pod_folders = std::move(pod_folders);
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
                          .has_api = has_api_,
                          .corroboration = corroboration_});
}

void HolderLedger::PassOver(const kube::Reconciliation& result) {
  if (!result.lists_api_pods) last_without_api_pods_ = run_.age;
}

bool HolderLedger::Adopt(kube::Reconciliation result, bool all_files_read) {
  PassOver(result);
  identities_ = std::move(result.identities);
  released_ = std::move(result.released);
  corroboration_.listed_earlier = std::move(result.listed_earlier);
  corroboration_.prepared_earlier = std::move(result.prepared_earlier);
  if (all_files_read) corroboration_.remembered_is_of_last_run = false;
  if (state_ && *state_ == result.state) return false;
  state_ = std::make_shared<const kube::KubeletState>(std::move(result.state));
  return true;
}

}  // namespace sources
