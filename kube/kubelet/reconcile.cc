#include "kube/kubelet/reconcile.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "kube/kubelet/pinning.h"

namespace kube {
namespace {

// By id alone, whatever NUMA nodes each source gives them.
bool SameDevices(const Holding& a, const Holding& b) {
  const auto id = &DeviceMap::value_type::first;
  return std::ranges::equal(a.devices, b.devices, {}, id, id);
}

bool SameHolding(const Holding& a, const Holding& b) {
  return a.cpus == b.cpus && std::ranges::is_permutation(a.memory, b.memory) && SameDevices(a, b);
}

// Whether each listed container holds just what the files say. The files may know more containers.
bool Agree(const HoldingByContainer& listed, const HoldingByContainer& filed) {
  // A kubelet that lists a pool leaves out what the containers share of it, which the files have.
  const bool pool_is_listed = listed.contains(kPoolEntry);
  return std::ranges::all_of(listed, [&](const auto& container) {
    const auto& [name, holding] = container;
    const auto entry = filed.find(name);
    if (entry == filed.end()) return holding.empty();
    return pool_is_listed && name != kPoolEntry ? SameDevices(holding, entry->second)
                                                : SameHolding(holding, entry->second);
  });
}

Holder UnnamedHolderOf(HoldingByContainer containers) {
  Holder holder;
  if (auto pool = containers.extract(kPoolEntry)) holder.pool = std::move(pool.mapped());
  holder.containers = std::move(containers);
  return holder;
}

// All that either source shows. Bytes have no ids by which to tell twice the same, so the files' memory wins.
HoldingByContainer Combine(const HoldingByContainer& listed, HoldingByContainer filed) {
  for (auto [name, holding] : listed) {
    if (!filed[name].memory.empty()) holding.memory.clear();
    filed[name] += holding;
  }
  return filed;
}

// A static pod's is a hash, without dashes: see applyDefaults in pkg/kubelet/config/common.go.
bool IsFromApi(const std::string& uid) { return uid.find('-') != std::string::npos; }

PodName PodNameOf(const Pod& pod) { return {.name_space = pod.name_space, .name = pod.name}; }

Managed ManagedIn(const StateFiles& files, const std::string& uid) {
  return {.cpus = files.cpu.entries.contains(uid) || files.cpu.pools.contains(uid),
          .memory = files.memory.entries.contains(uid) || files.memory.pools.contains(uid),
          .devices = files.devices.entries.contains(uid)};
}

// Were the managers static, and did they serve pod-level resources. To expect too much only delays a report.
Managed WouldBeManaged(const Pod& pod, const DeviceMap& devices) {
  const auto has_whole_cpus = [](const RequestsAndLimits& amounts) {
    return AmountOf(amounts.requests, kCpu).IsWhole();
  };
  const bool pinned = MayBePinned(pod, /*pod_level_managers=*/true);
  Managed managed{.cpus = pinned && pod.HasPodLevelResources() && has_whole_cpus(*pod.pod_resources), .memory = pinned};
  for (const Container& container : pod.containers) {
    const auto is_wanted = [&](const auto& device) {
      return !AmountOf(container.resources.limits, device.first.resource).IsZero();
    };
    managed.cpus = managed.cpus || (pinned && has_whole_cpus(container.resources));
    managed.devices = managed.devices || std::ranges::any_of(devices, is_wanted);
  }
  return managed;
}

bool LacksEntries(const StateFiles& files, const std::string& uid, const Managed& expected) {
  const Managed filed = ManagedIn(files, uid);
  return (expected.cpus && files.cpu.is_static && !filed.cpus) ||
         (expected.memory && files.memory.is_static && !filed.memory) || (expected.devices && !filed.devices);
}

// Each listed pod claims its entries in the files, and then each entry that is left is judged held or gone.
class Reconciler {
 public:
  explicit Reconciler(const Evidence& evidence) : evidence_(evidence), unclaimed_(evidence.files.Entries()) {
    for (const auto& pod : evidence.api_pods) {
      api_by_uid_[pod->KubeletUid()] = pod.get();
      api_by_name_[PodNameOf(*pod)] = pod.get();
    }
    for (const std::string& uid : evidence.corroboration.listed_earlier) {
      if (unclaimed_.contains(uid) || api_by_uid_.contains(uid)) result_.listed_earlier.insert(uid);
    }
    for (const auto& [uid, identity] : evidence.remembered) remembered_by_name_.emplace(identity.pod, uid);
  }

  Reconciliation Run() && {
    std::vector<const PodList::value_type*> unmatched;
    for (const auto& listed : evidence_.list) {
      const bool claimed = ClaimByName(listed.first, listed.second);
      if (!claimed) unmatched.push_back(&listed);
    }
    for (const auto* listed : unmatched) ClaimByContent(listed->first, listed->second);
    const HoldingsByUid unlisted = unclaimed_;  // Holding an entry takes it out of `unclaimed_`.
    for (const auto& [uid, filed] : unlisted) JudgeUnlisted(uid, filed);
    for (const auto& [uid, pod] : api_by_uid_) {
      // An exit or a deletion writes no file, so only asking again shows when the kubelet catches up.
      if (!pod->finished && pod->acknowledged && !evidence_.list.contains(PodNameOf(*pod))) result_.disputed = true;
    }
    FindAwaitedPod();
    FillInManagers();
    CheckPreparedPods();
    CheckAgainstHolders();
    return std::move(result_);
  }

 private:
  const HoldingByContainer& Filed(const std::string& uid) const {
    static const HoldingByContainer nothing;
    const auto entry = unclaimed_.find(uid);
    return entry == unclaimed_.end() ? nothing : entry->second;
  }

  const Pod* ApiPod(const std::string& uid) const {
    const auto pod = api_by_uid_.find(uid);
    return pod == api_by_uid_.end() ? nullptr : pod->second;
  }

  const Pod* ApiPodNamed(const PodName& name) const {
    const auto pod = api_by_name_.find(name);
    return pod == api_by_name_.end() ? nullptr : pod->second;
  }

  const Identity* Remembered(const std::string& uid) const {
    const auto known = evidence_.remembered.find(uid);
    return known == evidence_.remembered.end() ? nullptr : &known->second;
  }

  bool Finished(const std::string& uid) const {
    if (const Pod* pod = ApiPod(uid)) return pod->finished;
    const Identity* known = Remembered(uid);
    return known != nullptr && known->finished;
  }

  // Memory is the last thing that a container gets, and under the static policy each of a Guaranteed pod's gets some.
  bool StillBeingAdmitted(const Pod& pod, const HoldingByContainer& filed) const {
    if (pod.acknowledged || !evidence_.files.memory.is_static || pod.containers.empty()) return false;
    const auto last = filed.find(pod.containers.back().name);
    return MayBePinned(pod) && (last == filed.end() || last->second.memory.empty());
  }

  // Makes a holder of the pod, unless it holds nothing. Its UID or its name may be unknown, and so empty.
  void Hold(const std::string& uid, const PodName& name, HoldingByContainer containers) {
    const Pod* pod = ApiPod(uid);
    const Identity* known = Remembered(uid);
    std::string api_uid = known != nullptr ? known->api_uid : uid;
    if (pod != nullptr) api_uid = pod->uid;
    const bool in_api = pod != nullptr || (known != nullptr && known->in_api) || (evidence_.has_api && IsFromApi(uid));
    // The API server has dropped a pod that it once had: the kubelet will follow, and write nothing when it does.
    if (pod == nullptr && in_api) result_.disputed = true;
    std::erase_if(containers, [](const auto& container) { return container.second.empty(); });
    if (!containers.empty()) {
      if (pod != nullptr && StillBeingAdmitted(*pod, Filed(uid))) result_.torn = true;
      const bool bound_by_api = pod != nullptr ? pod->static_uid.empty() : known != nullptr && known->bound_by_api;
      if (!uid.empty() && !name.name.empty()) {
        result_.identities[uid] = {.pod = name,
                                   .api_uid = api_uid,
                                   .in_api = in_api,
                                   .bound_by_api = bound_by_api,
                                   .held = ManagedIn(evidence_.files, uid)};
      }
      Holder& holder = result_.state.holders.emplace_back(UnnamedHolderOf(std::move(containers)));
      holder.pod = name;
      holder.uid = api_uid;
    }
    unclaimed_.erase(uid);
  }

  void HoldListed(const std::string& uid, const PodName& name, HoldingByContainer containers) {
    if (!uid.empty()) result_.listed_earlier.insert(uid);
    if (IsFromApi(uid)) result_.lists_api_pods = true;
    Hold(uid, name, std::move(containers));
  }

  // A name may pass from one pod to the next, so a candidate counts only if its entries are what is listed.
  // Returns whether one did.
  bool ClaimByName(const PodName& name, const HoldingByContainer& listed) {
    std::vector<std::string> candidates;
    if (const Pod* pod = ApiPodNamed(name)) candidates.push_back(pod->KubeletUid());
    for (auto [next, end] = remembered_by_name_.equal_range(name); next != end; ++next)
      candidates.push_back(next->second);
    const auto uid =
        std::ranges::find_if(candidates, [&](const std::string& one) { return Agree(listed, Filed(one)); });
    if (uid == candidates.end()) return false;
    // Before 1.34, List includes finished pods: see useActivePods in pkg/kubelet/apis/podresources/server_v1.go. The
    // phase is the kubelet's own word that they hold nothing.
    if (!Finished(*uid)) HoldListed(*uid, name, Filed(*uid));
    return true;
  }

  void ClaimByContent(const PodName& name, const HoldingByContainer& listed) {
    const Pod* pod = ApiPodNamed(name);
    const std::string uid_by_api = pod == nullptr ? "" : pod->KubeletUid();
    const bool shows_nothing = TotalOf(listed).empty();
    if (shows_nothing && uid_by_api.empty()) {
      listed_without_uid_.push_back(&listed);
      return;
    }
    const std::string* match = shows_nothing ? nullptr : UnnamedEntryThatAgrees(listed);
    if (match != nullptr) {
      const std::string uid = *match;
      HoldListed(uid, name, Filed(uid));
      return;
    }
    if (!uid_by_api.empty() && pod->finished) return;
    // List and the files disagree, so all that either shows is held.
    result_.disputed = true;
    result_.torn = true;
    const std::string uid = uid_by_api.empty() ? RememberedUidOf(name) : uid_by_api;
    HoldListed(uid, name, Combine(listed, Filed(uid)));
  }

  // The UID of an entry that nobody has a name for, and that is just what is listed. Null if there is none.
  const std::string* UnnamedEntryThatAgrees(const HoldingByContainer& listed) const {
    for (const auto& [uid, filed] : unclaimed_) {
      if (ApiPod(uid) == nullptr && Remembered(uid) == nullptr && Agree(listed, filed)) return &uid;
    }
    return nullptr;
  }

  // Empty if no pod had that name, or if it has finished, so that this must be another.
  std::string RememberedUidOf(const PodName& name) const {
    const auto remembered = remembered_by_name_.find(name);
    if (remembered == remembered_by_name_.end() || Finished(remembered->second)) return "";
    return remembered->second;
  }

  // Entries that show in no List even while their pod runs: those of a pod whose init containers alone hold anything.
  bool MayBeOfInitContainers(const HoldingByContainer& filed) const {
    if (!TotalOf(filed).memory.empty()) return false;
    return std::ranges::any_of(listed_without_uid_,
                               [&](const HoldingByContainer* listed) { return Agree(*listed, filed); });
  }

  bool FolderIsGone(const std::string& uid) const {
    const Corroboration& also = evidence_.corroboration;
    return also.had_time_to_start && also.pod_folders && !std::ranges::binary_search(*also.pod_folders, uid);
  }

  // For a pod that neither List nor the API server has.
  bool AbsenceProvesEnd(const std::string& uid) const {
    const Corroboration& also = evidence_.corroboration;
    const Identity* known = Remembered(uid);
    if (evidence_.released.contains(uid) || also.listed_earlier.contains(uid) || FolderIsGone(uid)) return true;
    if (known != nullptr && known->bound_by_api) return true;
    if (!also.had_time_to_start) return false;
    // A kubelet reads the static pods' manifests before anything else.
    if (!IsFromApi(uid)) return !evidence_.list.empty();
    // Of a pod that the kubelet once listed and our watch never showed, the watch may just be behind.
    if (also.api_is_current && known == nullptr) return true;
    return result_.lists_api_pods && also.had_time_for_api_pods;
  }

  void JudgeUnlisted(const std::string& uid, const HoldingByContainer& filed) {
    const Pod* pod = ApiPod(uid);
    const Identity* known = Remembered(uid);
    const bool newer_than_list = !evidence_.uids_before_list.contains(uid);
    PodName name = known == nullptr ? PodName() : known->pod;
    if (pod != nullptr) name = PodNameOf(*pod);

    if (Finished(uid)) {
      result_.identities[uid] = pod != nullptr ? IdentityOf(*pod) : *known;
      MarkGone(uid, filed);
    } else if (pod != nullptr || newer_than_list) {
      // A kubelet that has just started lists no pod until it has heard from the API server. That goes for a pod
      // without a status too: the last kubelet may have admitted it, and died before it could say so.
      result_.disputed = true;
      // With no pod to compare it with, a new entry may be only the first of its allocation.
      if (pod == nullptr) result_.torn = true;
      Hold(uid, name, filed);
    } else if (name.name.empty() && !evidence_.released.contains(uid) && !FolderIsGone(uid) &&
               MayBeOfInitContainers(filed)) {
      Hold(uid, name, filed);
    } else if (!AbsenceProvesEnd(uid)) {
      result_.disputed = true;
      Hold(uid, name, filed);
    } else {
      MarkGone(uid, filed);
    }
  }

  void MarkGone(const std::string& uid, const HoldingByContainer& filed) {
    Holder holder = UnnamedHolderOf(filed);
    // Each manager frees a pool with its last container, and so never frees one that has none.
    if (!evidence_.files.cpu.entries.contains(uid)) holder.pool.cpus = {};
    if (!evidence_.files.memory.entries.contains(uid)) holder.pool.memory.clear();
    gone_ += TotalOf(holder);
    result_.released.insert(uid);
  }

  void AwaitIfLost(const std::string& uid, const PodName& name, const Managed& expected) {
    if (!LacksEntries(evidence_.files, uid, expected)) return;
    if (result_.listed_earlier.contains(uid)) {
      result_.torn = true;  // A pod is listed just before it is admitted.
    } else {
      result_.awaited_pod = name.name_space + "/" + name.name;
    }
  }

  // People remove a state file to get a kubelet to start. It then admits the running pods anew, as it hears of them.
  void FindAwaitedPod() {
    const Corroboration& also = evidence_.corroboration;
    for (const auto& [uid, pod] : api_by_uid_) {
      const bool runs = pod->admitted && !pod->finished && !pod->terminating && pod->static_uid.empty();
      if (runs && !also.listed_earlier.contains(uid))
        AwaitIfLost(uid, PodNameOf(*pod), WouldBeManaged(*pod, evidence_.allocatable.devices));
    }
    if (!also.remembered_is_of_last_run) return;
    for (const auto& [uid, known] : evidence_.remembered) {
      const bool may_run = ApiPod(uid) != nullptr || result_.listed_earlier.contains(uid) || !AbsenceProvesEnd(uid);
      if (may_run && !Finished(uid)) AwaitIfLost(uid, known.pod, known.held);
    }
  }

  // Claims are prepared only as a pod starts, so a kubelet that has lost that file never makes up for it.
  void CheckPreparedPods() {
    PreparedDevices& prepared = result_.state.prepared;
    for (const auto& [uid, pod] : api_by_uid_) {
      if (!pod->resource_claims && pod->dra_resources.empty()) continue;
      if (prepared.pods.contains(uid) || evidence_.corroboration.prepared_earlier.contains(uid)) {
        result_.prepared_earlier.insert(uid);
      } else if (pod->started && !pod->finished && !pod->terminating && prepared.problem.empty()) {
        prepared.problem = {.cause = "the kubelet's dra_manager_state lacks the running pod " + pod->FullName(),
                            .fix = "if that file was removed, replace the pods that have claims"};
      }
    }
  }

  // Takes the pods that are gone off the managers' books, as the kubelet will before it admits the next.
  // Mirrors removeStaleState in pkg/kubelet/cm/cpumanager/cpu_manager.go, which the memory manager has too.
  void FillInManagers() {
    KubeletState& state = result_.state;
    std::ranges::sort(state.holders, {}, [](const Holder& holder) { return std::tie(holder.pod, holder.uid); });
    state.static_cpus = evidence_.files.cpu.is_static;
    state.static_memory = evidence_.files.memory.is_static;
    state.prepared = evidence_.files.prepared;
    std::set<std::string> unknown_keys(evidence_.files.cpu.unknown_keys.begin(),
                                       evidence_.files.cpu.unknown_keys.end());
    unknown_keys.insert(evidence_.files.memory.unknown_keys.begin(), evidence_.files.memory.unknown_keys.end());
    state.unknown_keys.assign(unknown_keys.begin(), unknown_keys.end());
    state.healthy_devices = evidence_.allocatable.devices;
    state.memory = evidence_.files.memory.books;
    for (const MemoryBlock& block : gone_.memory) Release(block, state.memory);
    if (state.static_cpus) state.allocatable_cpus = evidence_.allocatable.cpus;
  }

  // Compares what the managers have given out with what the holders have. The kubelet writes its pools first and the
  // entries second, so a difference means an allocation that is half written.
  void CheckAgainstHolders() {
    KubeletState& state = result_.state;
    state.ownerless_cpus = state.allocatable_cpus - evidence_.files.cpu.shared_pool - gone_.cpus;
    topology::Bytes ownerless_bytes = 0;
    for (const auto& [id, node] : state.memory) {
      for (const auto& [resource, pool] : node.pools) ownerless_bytes += pool.used;
    }
    for (const Holder& holder : state.holders) {
      const Holding total = TotalOf(holder);
      state.ownerless_cpus -= total.cpus;
      for (const MemoryBlock& block : total.memory) ownerless_bytes -= block.size;
      for (const auto& device : total.devices) {
        if (!state.healthy_devices.contains(device.first)) state.unhealthy_devices.insert(device);
      }
    }
    if (!state.ownerless_cpus.empty() || ownerless_bytes != 0) result_.torn = true;
  }

  const Evidence& evidence_;
  HoldingsByUid unclaimed_;  // The entries in the files that have no holder yet.
  std::map<std::string, const Pod*> api_by_uid_;
  std::map<PodName, const Pod*> api_by_name_;
  std::multimap<PodName, std::string> remembered_by_name_;
  std::vector<const HoldingByContainer*> listed_without_uid_;  // And with nothing to match an entry by.
  Holding gone_;
  Reconciliation result_;
};

}  // namespace

// A static pod can start again under the same UID.
Identity IdentityOf(const Pod& pod) {
  const bool is_static = !pod.static_uid.empty();
  return {.pod = PodNameOf(pod),
          .api_uid = pod.uid,
          .in_api = true,
          .finished = pod.finished && !is_static,
          .bound_by_api = !is_static};
}

Reconciliation Reconcile(const Evidence& evidence) { return Reconciler(evidence).Run(); }

}  // namespace kube
