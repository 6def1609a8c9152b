#include "estimator/judge/model.h"

#include <algorithm>

#include "base/error.h"
#include "estimator/judge/verdict.h"
#include "estimator/node/caveats.h"
#include "estimator/node/empty_node.h"
#include "estimator/node/kubelet_model.h"

namespace estimator {
namespace {

using kube::kStorage;
using kube::Quantity;

// Without a Node, what the kubelet would write in one.
kube::ResourceList NodeAllocatable(const snapshot::Snapshot& snapshot) {
  if (snapshot.node) return snapshot.node->allocatable;
  const NodeSpec spec{.name = snapshot.node_name,
                      .machine = *snapshot.machine,
                      .config = *snapshot.kubelet_config,
                      .devices = snapshot.kubelet->healthy_devices};
  return NodeFor(spec).allocatable;
}

std::vector<NodeResource> ResourcesOf(const NodeModel& model) {
  kube::ResourceList rest = NodeAllocatable(model.snapshot);
  std::vector<NodeResource> resources;
  const auto add = [&](const std::string& name, const kube::ResourceList& from) -> NodeResource& {
    return resources.emplace_back(NodeResource{name, ToAmount(name, kube::AmountOf(from, name))});
  };
  for (const char* name : {"pods", kube::kCpu, kube::kMemory, kStorage}) {
    add(name, rest);
    rest.erase(name);
  }
  // A real Node that lists no storage has none to give. Of any other, nobody has said.
  resources.back().known = model.node().allocatable.contains(kStorage) ||
                           (!model.snapshot.imagined && !model.node().kubelet_version.empty());
  for (const auto& [name, amount] : rest) add(name, rest);
  for (const char* name : {kube::kReclaimedCpu, kube::kReclaimedMemory}) {
    if (rest.contains(name)) continue;
    NodeResource& reclaimed = add(name, model.snapshot.cnr ? model.snapshot.cnr->reclaimed : kube::ResourceList());
    reclaimed.known = model.snapshot.cnr.has_value();
    reclaimed.by_kubelet = false;
  }
  return resources;
}

// What a pod that only the kubelet knows requests at the least.
kube::ResourceList RequestsOf(const kube::Holding& holding) {
  kube::ResourceList requests = {{kube::kCpu, Quantity::Count(std::ssize(holding.cpus))}};
  for (const kube::MemoryBlock& block : holding.memory) requests[block.resource] += Quantity::Bytes(block.size);
  for (const auto& [device, nodes] : holding.devices) requests[device.resource] += Quantity::Count(1);
  return requests;
}

void AddResident(NodeModel& model, Resident resident) {
  for (size_t i = 0; i < resident.requests.size(); ++i) model.state.requested[i] += resident.requests[i];
  if (resident.pod) model.state.pods.push_back(resident.pod.get());
  model.residents.push_back(std::move(resident));
}

// A pod that the kubelet will reject takes nothing.
void AdmitWaiting(NodeModel& model, kube::Pods waiting) {
  std::ranges::stable_sort(waiting, {}, [](const auto& pod) { return pod->arrival; });
  for (const auto& pod : waiting) {
    const Demand demand = DemandOf(model, *pod);
    Effort effort(kEffortForOnePod);
    Verdict verdict = Judge(model, model.state, demand, effort);
    if (verdict.rejection && model.snapshot.imagined)
      model.caveats.push_back(pod->FullName() +
                              " is left out, as the kubelet rejects it: " + verdict.rejection->message);
    if (verdict.rejection) continue;
    model.state.stock = std::move(verdict.stock_after);
    AddResident(model, {pod->FullName(), pod, demand.requests, std::move(verdict.admission.held)});
  }
}

void AddResidents(NodeModel& model) {
  const snapshot::Snapshot& snapshot = model.snapshot;
  const kube::KubeletState& kubelet = *snapshot.kubelet;
  std::multimap<std::string_view, const kube::Holder*> holders;
  for (const kube::Holder& holder : kubelet.holders) holders.emplace(holder.uid, &holder);
  kube::Pods waiting;
  for (const auto& pod : snapshot.pods) {
    if (pod->finished) continue;
    const auto holder = holders.extract(pod->uid);
    if (!holder && !pod->acknowledged && (pod->static_uid.empty() || model.snapshot.imagined)) {
      waiting.push_back(pod);
      continue;
    }
    AddResident(model, {pod->FullName(), pod, RequestAmounts(model, kube::EffectiveRequests(*pod)),
                        holder ? HeldOf(model.managers, kubelet, kube::TotalOf(*holder.mapped())) : PodAllocation()});
  }
  for (const auto& [uid, holder] : holders) {
    AddResident(model, {holder->pod.name.empty() ? "the pod with UID " + holder->uid
                                                 : holder->pod.name_space + "/" + holder->pod.name,
                        nullptr, RequestAmounts(model, RequestsOf(kube::TotalOf(*holder))),
                        HeldOf(model.managers, kubelet, kube::TotalOf(*holder))});
  }
  AdmitWaiting(model, std::move(waiting));
}

// Plugins name a device by its PCI address, its UUID or its interface. NVIDIA's adds "::n" to a shared one.
void LocateFreeDevices(NodeModel& model) {
  const snapshot::Snapshot& snapshot = model.snapshot;
  std::map<std::string_view, const topology::PciDevice*> by_name;
  for (const topology::PciDevice& pci : snapshot.machine->devices) {
    for (const std::string* name : {&pci.address, &pci.name, &pci.uuid}) by_name[*name] = &pci;
    for (const std::string& function : pci.virtual_functions) by_name[function] = &pci;
  }
  const auto& resources = model.managers.device_resources;
  for (const auto& [device, nodes] : kube::FreeDevices(*snapshot.kubelet)) {
    const auto pci = by_name.find(std::string_view(device.id).substr(0, device.id.find("::")));
    if (pci == by_name.end()) continue;
    const auto resource = std::ranges::find(resources, device.resource, &DeviceResource::name) - resources.begin();
    model.free_devices.push_back({static_cast<size_t>(resource), MaskOf(model.managers, nodes), pci->second});
  }
}

}  // namespace

int64_t ToAmount(std::string_view resource, const Quantity& quantity) {
  return std::clamp<int64_t>(resource == kube::kCpu ? quantity.MilliValue() : quantity.Value(), 0, int64_t{1} << 52U);
}

Quantity ToQuantity(std::string_view resource, int64_t amount) {
  if (resource == kube::kCpu) return Quantity::Milli(amount);
  return kube::IsMeasuredInBytes(resource) ? Quantity::Bytes(amount) : Quantity::Count(amount);
}

const kube::Node& NodeModel::node() const {
  static const kube::Node blank;
  return snapshot.node ? *snapshot.node : blank;
}

std::shared_ptr<const NodeModel> MakeModel(snapshot::Snapshot snapshot) {
  if (!snapshot.kubelet || !snapshot.kubelet_config) FailUnavailable("the kubelet's state is unknown");
  Managers managers = ManagersOf(snapshot);
  auto model = std::make_shared<NodeModel>(NodeModel{.snapshot = std::move(snapshot), .managers = std::move(managers)});
  const StringMap& gates = model->config().feature_gates;
  model->pod_level_resources = gates.contains("PodLevelResources") ? kube::IsOn(gates, "PodLevelResources")
                                                                   : MinorVersion(model->snapshot).value_or(34) >= 34;
  model->resources = ResourcesOf(*model);
  model->state = {.stock = StockOf(model->managers, *model->snapshot.kubelet),
                  .requested = std::vector<int64_t>(model->resources.size())};
  model->caveats = CaveatsOf(model->snapshot);
  AddResidents(*model);
  LocateFreeDevices(*model);
  return model;
}

void Remove(const NodeModel& model, const Resident& resident, NodeState& state) {
  Release(model.managers, resident.held, state.stock);
  for (size_t i = 0; i < resident.requests.size(); ++i) state.requested[i] -= resident.requests[i];
  std::erase(state.pods, resident.pod.get());
}

}  // namespace estimator
