#include "estimator/judge/model.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "estimator/judge/unlisted_pods.h"
#include "estimator/judge/verdict.h"
#include "estimator/node/empty_node.h"
#include "estimator/node/kubelet_model.h"
#include "kube/kubelet/placed_requests.h"

namespace estimator {
namespace {

// Without a Node, what the kubelet would write in one.
kube::ResourceList NodeAllocatable(const snapshot::Snapshot& snapshot) {
  if (snapshot.node) return snapshot.node->allocatable;
  NodeSpec spec;
  spec.machine = *snapshot.machine;
  spec.config = *snapshot.kubelet_config;
  spec.devices = snapshot.kubelet->healthy_devices;
  return NodeFor(spec).allocatable;
}

NodeResource ResourceFrom(const kube::ResourceList& list, const std::string& name) {
  return {.name = name, .allocatable = ToAmount(name, kube::AmountOf(list, name))};
}

std::vector<NodeResource> ResourcesOf(const snapshot::Snapshot& snapshot, const kube::KubeletFeatures& features) {
  const kube::ResourceList allocatable = NodeAllocatable(snapshot);
  std::vector<NodeResource> resources;
  const auto is_listed = [&](std::string_view name) {
    return std::ranges::count(resources, name, &NodeResource::name) > 0;
  };
  static_assert(kPodCountResource == 0);
  for (const char* name : {kube::kPodCount, kube::kCpu, kube::kMemory})
    resources.push_back(ResourceFrom(allocatable, name));

  // A Node that a kubelet wrote and that lists no storage has none to give. Of any other, nobody has said.
  const bool written_by_kubelet = !snapshot.imagined && features.release != kube::KubeletFeatures::Release::kUnstated;
  resources.push_back(ResourceFrom(allocatable, kube::kStorage));
  resources.back().known = written_by_kubelet || allocatable.contains(kube::kStorage);

  for (const auto& [name, amount] : allocatable) {
    if (!is_listed(name)) resources.push_back(ResourceFrom(allocatable, name));
  }

  const kube::ResourceList reclaimed = snapshot.cnr ? snapshot.cnr->reclaimed : kube::ResourceList();
  for (const char* name : {kube::kReclaimedCpu, kube::kReclaimedMemory}) {
    if (is_listed(name)) continue;
    resources.push_back(ResourceFrom(reclaimed, name));
    resources.back().known = snapshot.cnr.has_value();
    resources.back().by_kubelet = false;
  }
  return resources;
}

// What a pod that only the kubelet knows requests at the least.
kube::ResourceList LeastRequestsFor(const kube::Holding& holding) {
  using kube::Quantity;
  kube::ResourceList requests;
  requests[kube::kCpu] = Quantity::Count(std::ssize(holding.cpus));
  for (const kube::MemoryBlock& block : holding.memory) requests[block.resource] += Quantity::Bytes(block.size);
  for (const auto& [device, nodes] : holding.devices) requests[device.resource] += Quantity::Count(1);
  return requests;
}

PodAllocation HeldBy(const NodeModel& model, const kube::Holder& holder) {
  // Most pods have nothing to add up, and a total is a copy.
  if (holder.containers.size() == 1 && holder.pool.empty())
    return AllocationOf(model.managers, *model.snapshot.kubelet, holder.containers.begin()->second);
  return AllocationOf(model.managers, *model.snapshot.kubelet, kube::TotalOf(holder));
}

// `holder` is null if the pod holds nothing.
Resident ResidentOf(const NodeModel& model, const std::shared_ptr<const kube::Pod>& pod, const kube::Holder* holder) {
  Resident resident{.name = pod->FullName(), .pod = pod};
  resident.requests = RequestAmounts(model, kube::RequestsForScheduler(*pod, model.features));
  if (pod->pending_resize != kube::PendingResize::kNone) {
    const std::vector<int64_t> granted = RequestAmounts(model, kube::RequestsForKubelet(*pod, model.features));
    for (size_t i = 0; i < granted.size(); ++i) resident.deferred.push_back(resident.requests[i] - granted[i]);
  }
  if (holder != nullptr) resident.held = HeldBy(model, *holder);
  return resident;
}

// Of a pod that only the kubelet knows.
Resident ResidentOf(const NodeModel& model, const kube::Holder& holder) {
  const kube::Holding total = kube::TotalOf(holder);
  const kube::PodName& name = holder.pod;
  Resident resident;
  resident.name = name.name.empty() ? "the pod with UID " + holder.uid : name.name_space + "/" + name.name;
  resident.requests = RequestAmounts(model, LeastRequestsFor(total));
  resident.held = AllocationOf(model.managers, *model.snapshot.kubelet, total);
  return resident;
}

// What it holds is missing from the free resources already, since the real kubelet admitted it.
void AddRunning(Resident resident, NodeModel& model) {
  for (size_t i = 0; i < resident.requests.size(); ++i)
    model.state.requested[i] = AddAmount(model.state.requested[i], resident.requests[i]);
  if (!resident.deferred.empty()) model.state.deferred.resize(resident.deferred.size());
  for (size_t i = 0; i < resident.deferred.size(); ++i)
    model.state.deferred[i] = AddAmount(model.state.deferred[i], resident.deferred[i]);
  if (resident.pod) model.state.pods.push_back(resident.pod.get());
  model.residents.push_back(std::move(resident));
}

// The scheduler's obstacles do not matter: the pod is bound.
void AdmitWaiting(const std::shared_ptr<const kube::Pod>& pod, NodeModel& model) {
  const Demand demand = DemandOf(model, *pod);
  Effort effort(kEffortForOnePod);
  Verdict verdict = JudgeAsKubelet(model, model.state, demand, effort);
  if (AsksForAnything(demand.of_managers)) model.simulated.push_back(pod);
  if (effort.exhausted()) AddCaveat(SearchCutShort(), model.caveats);
  if (verdict.admission.relied_on_guess) AddCaveat(DevicesGuessed(), model.caveats);
  if (!verdict.rejection) {
    Commit(demand, verdict, model.state);
    model.residents.push_back(
        {.name = pod->FullName(), .pod = pod, .requests = demand.requests, .held = std::move(verdict.admission.held)});
  } else if (model.snapshot.imagined) {
    model.caveats.push_back({CaveatCode::kPodLeftOut, pod->FullName() + " is left out, as the kubelet rejects it: " +
                                                          verdict.rejection->message});
  }
}

// A mirror pod shows a static pod that runs already, unless its node does not exist.
bool MayBeWaiting(const kube::Pod& pod, const snapshot::Snapshot& snapshot) {
  return !pod.acknowledged && (pod.static_uid.empty() || snapshot.imagined);
}

void SortByArrival(kube::Pods& pods) {
  std::ranges::stable_sort(pods, {}, [](const auto& pod) { return pod->arrival; });
}

// The kubelet has admitted it, so its requests count even if the simulated managers find no place for it.
void AddUnlisted(const std::shared_ptr<const kube::Pod>& pod, NodeModel& model) {
  Resident resident = ResidentOf(model, pod, nullptr);
  resident.held = TakeFor(model, *pod, model.state.free);
  model.simulated.push_back(pod);
  AddRunning(std::move(resident), model);
}

// `unlisted` are running, and `waiting` are not known to be.
void AddSimulated(kube::Pods unlisted, kube::Pods waiting, NodeModel& model) {
  SortByArrival(unlisted);
  SortByArrival(waiting);
  const bool in_doubt = model.snapshot.holders_may_lag && (!unlisted.empty() || !waiting.empty());
  const OtherCourses others = in_doubt ? TryOtherCourses(model, unlisted, waiting) : OtherCourses();
  for (const auto& pod : unlisted) AddUnlisted(pod, model);
  for (const auto& pod : waiting) AdmitWaiting(pod, model);
  const bool withheld = others.free && KeepWithin(*others.free, model.state.free);
  if (!unlisted.empty() || withheld) AddCaveat(UploadBehind(), model.caveats);
  if (!others.all_tried) {
    AddCaveat({CaveatCode::kSearchCutShort,
               "so many pods came or went since the node's CNR was written that not every order was tried, and a CPU "
               "that is offered may be held"},
              model.caveats);
  }
}

// Takes back what a half-admitted pod has so far, so that it can be simulated whole. Returns whether it was one.
bool ReleaseIfHalfAdmitted(const kube::Pod& pod, const kube::Holder& holder, NodeModel& model) {
  if (!model.snapshot.holders_may_lag && !MayBeWaiting(pod, model.snapshot)) return false;
  const kube::Holding held = kube::TotalOf(holder);
  if (!IsHalfAdmitted(model, pod, held)) return false;
  Release(model.managers, AllocationOf(model.managers, *model.snapshot.kubelet, held), model.state.free);
  return true;
}

void AddResidents(NodeModel& model) {
  const FreeResources unheld = model.state.free;
  std::multimap<std::string_view, const kube::Holder*> unmatched_holders;  // By UID, which several may lack.
  for (const kube::Holder& holder : model.snapshot.kubelet->holders) unmatched_holders.emplace(holder.uid, &holder);
  model.residents.reserve(model.snapshot.pods.size());
  kube::Pods waiting;
  kube::Pods unlisted;
  for (const auto& pod : model.snapshot.pods) {
    if (pod->finished) continue;
    auto match = unmatched_holders.extract(pod->uid);
    // The CNR may be from before the static pod had a mirror.
    if (!match && !pod->static_uid.empty()) match = unmatched_holders.extract(pod->static_uid);
    const kube::Holder* holder = match ? match.mapped() : nullptr;
    if (holder != nullptr && ReleaseIfHalfAdmitted(*pod, *holder, model)) holder = nullptr;
    if (holder == nullptr && MayBeWaiting(*pod, model.snapshot)) {
      waiting.push_back(pod);
    } else if (holder == nullptr && model.snapshot.holders_may_lag && WouldHoldSomething(model, *pod)) {
      unlisted.push_back(pod);
    } else {
      AddRunning(ResidentOf(model, pod, holder), model);
    }
  }
  for (const auto& [uid, holder] : unmatched_holders) AddRunning(ResidentOf(model, *holder), model);
  AddSimulated(std::move(unlisted), std::move(waiting), model);
  KeepWithin(unheld, model.state.free);  // The simulation may have put a half-admitted pod elsewhere.
}

std::vector<LocatedDevice> LocateFreeDevices(const snapshot::Snapshot& snapshot, const Managers& managers) {
  std::vector<LocatedDevice> located;
  const auto by_name = snapshot.machine->DevicesByName();
  if (by_name.empty()) return located;
  for (const auto& [device, nodes] : kube::FreeDevices(*snapshot.kubelet)) {
    const auto pci = by_name.find(kube::WholeDeviceOf(device));
    if (pci == by_name.end()) continue;
    located.push_back({.resource = DeviceResourceOf(managers, device.resource),
                       .nodes = MaskOf(managers, nodes),
                       .pci = pci->second});
  }
  return located;
}

}  // namespace

const kube::Node& NodeModel::node() const {
  static const kube::Node blank;
  return snapshot.node ? *snapshot.node : blank;
}

std::shared_ptr<const NodeModel> MakeModel(snapshot::Snapshot snapshot, std::shared_ptr<const CpuLayout> layout) {
  if (!snapshot.kubelet || !snapshot.kubelet_config) FailUnavailable("the kubelet's state is unknown");
  const kube::KubeletFeatures features = FeaturesOf(snapshot);
  Managers managers = ManagersOf(snapshot, std::move(layout));
  auto model = std::make_shared<NodeModel>(
      NodeModel{.snapshot = std::move(snapshot), .features = features, .managers = std::move(managers)});
  model->resources = ResourcesOf(model->snapshot, features);
  model->state.free = FreeResourcesOf(model->managers, *model->snapshot.kubelet);
  model->state.requested.resize(model->resources.size());
  model->free_devices = LocateFreeDevices(model->snapshot, model->managers);
  model->caveats = CaveatsOf(model->snapshot);
  AddResidents(*model);
  return model;
}

void Remove(const NodeModel& model, const Resident& resident, NodeState& state) {
  Release(model.managers, resident.held, state.free);
  for (size_t i = 0; i < resident.requests.size(); ++i) state.requested[i] -= resident.requests[i];
  for (size_t i = 0; i < resident.deferred.size(); ++i) state.deferred[i] -= resident.deferred[i];
  std::erase(state.pods, resident.pod.get());
  std::erase_if(state.further_replicas, [&](const auto& replicas) { return replicas.first == resident.pod.get(); });
}

}  // namespace estimator
