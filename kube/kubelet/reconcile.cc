#include "kube/kubelet/reconcile.h"

#include <algorithm>
#include <tuple>

namespace kube {
namespace {

bool SameHolding(const Holding& a, const Holding& b) {
  const auto id = &DeviceMap::value_type::first;
  return a.cpus == b.cpus && std::ranges::is_permutation(a.memory, b.memory) &&
         std::ranges::equal(a.devices, b.devices, {}, id, id);
}

// Whether each listed container holds just what the files say. The files may know more containers.
bool Agree(const HoldingByContainer& listed, const HoldingByContainer& filed) {
  return std::ranges::all_of(listed, [&](const auto& container) {
    const auto entry = filed.find(container.first);
    return entry == filed.end() ? container.second.empty() : SameHolding(container.second, entry->second);
  });
}

// All that either source shows.
HoldingByContainer Combine(const HoldingByContainer& listed, HoldingByContainer filed) {
  for (auto [name, holding] : listed) {
    if (!filed[name].memory.empty()) holding.memory.clear();
    filed[name] += holding;
  }
  return filed;
}

// A static pod's is a hash, without dashes.
bool IsFromApi(const std::string& uid) { return uid.find('-') != std::string::npos; }

class Reconciler {
 public:
  explicit Reconciler(const Evidence& evidence) : evidence_(evidence), unclaimed_(evidence.files.Entries()) {
    for (const auto& pod : evidence.api_pods) {
      api_by_uid_[pod->KubeletUid()] = pod.get();
      api_by_name_[{pod->name_space, pod->name}] = pod.get();
    }
    for (const auto& [uid, identity] : evidence.remembered) remembered_by_name_.emplace(identity.pod, uid);
  }

  Reconciliation Run() && {
    std::vector<const PodList::value_type*> strangers;
    for (const auto& listed : evidence_.list) {
      if (!ClaimByName(listed.first, listed.second)) strangers.push_back(&listed);
    }
    for (const auto* listed : strangers) ClaimByContent(listed->first, listed->second);
    for (const auto& [uid, filed] : HoldingsByUid(unclaimed_)) JudgeUnlisted(uid, filed);
    for (const auto& [uid, pod] : api_by_uid_) {
      // An exit or a deletion writes no file, so only asking again shows when the kubelet catches up.
      if (!pod->finished && pod->acknowledged && !evidence_.list.contains({pod->name_space, pod->name}))
        result_.disputed = true;
    }
    Balance();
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
    return QosOf(pod) == QosClass::kGuaranteed && !pod.HasPodLevelResources() &&
           (last == filed.end() || last->second.memory.empty());
  }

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
      if (!uid.empty() && !name.name.empty()) result_.identities[uid] = {name, api_uid, in_api};
      result_.state.holders.push_back({.pod = name, .uid = api_uid, .containers = std::move(containers)});
    }
    unclaimed_.erase(uid);
  }

  // A name may pass from one pod to the next, so a candidate counts only if its entries are what is listed.
  bool ClaimByName(const PodName& name, const HoldingByContainer& listed) {
    std::vector<std::string> candidates;
    if (const auto pod = api_by_name_.find(name); pod != api_by_name_.end())
      candidates.push_back(pod->second->KubeletUid());
    for (auto [next, end] = remembered_by_name_.equal_range(name); next != end; ++next)
      candidates.push_back(next->second);
    const auto uid =
        std::ranges::find_if(candidates, [&](const std::string& one) { return Agree(listed, Filed(one)); });
    if (uid == candidates.end()) return false;
    // Before 1.34, List includes finished pods. The phase is the kubelet's own word that they hold nothing.
    if (!Finished(*uid)) Hold(*uid, name, Filed(*uid));
    return true;
  }

  void ClaimByContent(const PodName& name, const HoldingByContainer& listed) {
    const auto api_pod = api_by_name_.find(name);
    const std::string api_uid = api_pod == api_by_name_.end() ? "" : api_pod->second->KubeletUid();
    if (api_uid.empty() && TotalOf(listed).empty()) {
      idle_strangers_.push_back(&listed);
      return;
    }
    const auto match = std::ranges::find_if(unclaimed_, [&](const auto& entry) {
      return !TotalOf(listed).empty() && ApiPod(entry.first) == nullptr &&
             !evidence_.remembered.contains(entry.first) && Agree(listed, entry.second);
    });
    if (match != unclaimed_.end()) {
      Hold(std::string(match->first), name, match->second);
    } else if (api_uid.empty() || !api_pod->second->finished) {
      result_.disputed = result_.torn = true;
      const auto remembered = remembered_by_name_.find(name);
      const bool same_pod = api_uid.empty() && remembered != remembered_by_name_.end() && !Finished(remembered->second);
      const std::string uid = same_pod ? remembered->second : api_uid;
      Hold(uid, name, Combine(listed, Filed(uid)));
    }
  }

  // Entries that show in no List even while their pod runs: those of a pod whose init containers alone hold anything.
  bool MayBelongToStranger(const HoldingByContainer& filed) const {
    return TotalOf(filed).memory.empty() && std::ranges::any_of(idle_strangers_, [&](const HoldingByContainer* listed) {
             return Agree(*listed, filed);
           });
  }

  void JudgeUnlisted(const std::string& uid, const HoldingByContainer& filed) {
    const Pod* pod = ApiPod(uid);
    const Identity* known = Remembered(uid);
    const bool newer_than_list = !evidence_.uids_before_list.contains(uid);
    PodName name = known == nullptr ? PodName() : known->pod;
    if (pod != nullptr) name = {pod->name_space, pod->name};
    // A kubelet that has just started lists no pod until it has heard from the API server. That goes for a pod without
    // a status too: the last kubelet may have admitted it, and died before it could say so.
    bool held = pod != nullptr || newer_than_list ||
                (name.name.empty() && !evidence_.released.contains(uid) && MayBelongToStranger(filed));
    if (Finished(uid)) {
      held = false;
      result_.identities[uid] = pod != nullptr ? IdentityOf(*pod) : *known;
    }
    if (held) {
      result_.disputed = result_.disputed || pod != nullptr || newer_than_list;
      result_.torn = result_.torn || (newer_than_list && pod == nullptr);
      Hold(uid, name, filed);
    } else {
      gone_ += TotalOf(filed);
      result_.released.insert(uid);
    }
  }

  // Takes the pods that are gone off the managers' books, as the kubelet will before it admits the next.
  void Balance() {
    KubeletState& state = result_.state;
    std::ranges::sort(state.holders, {}, [](const Holder& holder) { return std::tie(holder.pod, holder.uid); });
    state.static_cpus = evidence_.files.cpu.is_static;
    state.static_memory = evidence_.files.memory.is_static;
    state.healthy_devices = evidence_.allocatable.devices;
    state.memory = evidence_.files.memory.books;
    for (const MemoryBlock& block : gone_.memory) Release(block, state.memory);
    if (state.static_cpus) state.allocatable_cpus = evidence_.allocatable.cpus;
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
    result_.torn = result_.torn || !state.ownerless_cpus.empty() || ownerless_bytes != 0;
  }

  const Evidence& evidence_;
  HoldingsByUid unclaimed_;
  std::map<std::string, const Pod*> api_by_uid_;
  std::map<PodName, const Pod*> api_by_name_;
  std::multimap<PodName, std::string> remembered_by_name_;
  std::vector<const HoldingByContainer*> idle_strangers_;  // Listed pods that hold nothing visible and have no UID.
  Holding gone_;
  Reconciliation result_;
};

}  // namespace

// A static pod can start again under the same UID.
Identity IdentityOf(const Pod& pod) {
  return {{pod.name_space, pod.name}, pod.uid, true, pod.finished && pod.static_uid.empty()};
}

Reconciliation Reconcile(const Evidence& evidence) { return Reconciler(evidence).Run(); }

}  // namespace kube
