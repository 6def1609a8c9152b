#include "kube/kubelet/wire/pod_resources_wire.h"

#include <cmath>

#include "base/error.h"
#include "kube/kubelet/wire/pod_resources.pb.h"

namespace kube {
namespace {

template <typename Message>
Message Decode(std::string_view bytes) {
  Message message;
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) Fail("the reply is not a valid message");
  return message;
}

topology::CpuSet CpusOf(const google::protobuf::RepeatedField<int64_t>& ids) {
  topology::CpuSet cpus;
  for (const int64_t id : ids) cpus.InsertNumber(id);
  return cpus;
}

// Device plugins may name any node, -1 included.
topology::NumaSet NodesOf(const wire::Topology& topology) {
  topology::NumaSet nodes;
  for (const auto& node : topology.nodes()) {
    if (node.id() >= 0 && node.id() < topology::NumaSet::kLimit) nodes.InsertNumber(node.id());
  }
  return nodes;
}

// A device on several nodes comes once for each.
DeviceMap DevicesOf(const google::protobuf::RepeatedPtrField<wire::Devices>& entries) {
  DeviceMap devices;
  for (const wire::Devices& entry : entries) {
    for (const std::string& id : entry.ids()) devices[{entry.resource(), id}] |= NodesOf(entry.topology());
  }
  return devices;
}

std::vector<MemoryBlock> BlocksOf(const google::protobuf::RepeatedPtrField<wire::Memory>& entries) {
  std::vector<MemoryBlock> blocks;
  for (const wire::Memory& block : entries)
    blocks.push_back({block.resource(), static_cast<topology::Bytes>(block.bytes()), NodesOf(block.topology())});
  return blocks;
}

void AddKatalystAmounts(const wire::KatalystResource& resource, AmountsByNuma& amounts) {
  constexpr double kMostOfAnything = 1e15;
  const bool is_cpu = resource.name() == kCpu;
  if (!is_cpu && resource.name() != kMemory && !IsHugepages(resource.name())) return;
  for (const wire::KatalystResource::Amount& amount : resource.allocated()) {
    if (!amount.zone_type().empty() || amount.level() != 0 || amount.value() == 0) continue;
    const bool in_range = amount.value() > 0 && amount.value() < kMostOfAnything;
    if (!in_range || amount.node() > UINT16_MAX) Fail("the reply has an impossible amount or NUMA node");
    amounts[static_cast<topology::NumaId>(amount.node())][resource.name()] +=
        is_cpu ? Quantity::Milli(std::llround(amount.value() * 1000)) : Quantity::Bytes(std::llround(amount.value()));
  }
}

}  // namespace

PodList ParsePodList(std::string_view message) {
  const auto reply = Decode<wire::ListReply>(message);
  PodList list;
  for (const wire::Pod& pod : reply.pods()) {
    HoldingByContainer& containers = list[{pod.name_space(), pod.name()}];
    for (const wire::Container& container : pod.containers()) {
      containers[container.name()] +=
          Holding{CpusOf(container.cpus()), BlocksOf(container.memory()), DevicesOf(container.devices())};
    }
    if (const Holding pool{CpusOf(pod.cpus()), BlocksOf(pod.memory())}; !pool.empty()) containers[kPoolEntry] = pool;
  }
  return list;
}

KatalystList ParseKatalystList(std::string_view message) {
  const auto reply = Decode<wire::ListReply>(message);
  KatalystList list;
  for (const wire::Pod& pod : reply.pods()) {
    AmountsByNuma& amounts = list[{pod.name_space(), pod.name()}];
    for (const wire::Container& container : pod.containers()) {
      for (const wire::KatalystResource& resource : container.katalyst_resources())
        AddKatalystAmounts(resource, amounts);
    }
  }
  return list;
}

Allocatable ParseAllocatable(std::string_view message) {
  const auto reply = Decode<wire::AllocatableReply>(message);
  return {.cpus = CpusOf(reply.cpus()), .devices = DevicesOf(reply.devices())};
}

}  // namespace kube
