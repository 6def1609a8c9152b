#include "kube/kubelet/wire/pod_resources_wire.h"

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

Allocatable ParseAllocatable(std::string_view message) {
  const auto reply = Decode<wire::AllocatableReply>(message);
  return {.cpus = CpusOf(reply.cpus()), .devices = DevicesOf(reply.devices())};
}

}  // namespace kube
