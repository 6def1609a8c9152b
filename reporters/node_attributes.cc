#include "reporters/node_attributes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <vector>

#include "cnr/admission/admission_state.h"
#include "cnr/layout.h"

namespace reporters {
namespace {

constexpr const char* kFreeCpus = "node_free_cpus";
constexpr const char* kFreeMemory = "node_free_memory";
constexpr const char* kFreeOther = "node_free_other";

// "7,8", with a figure for each NUMA node.
std::string FreeByNuma(const std::vector<kube::ResourceList>& free, const std::string& resource) {
  std::vector<std::string> figures;
  figures.reserve(free.size());
  for (const kube::ResourceList& list : free)
    figures.push_back(kube::Rounded(resource, kube::AmountOf(list, resource)));
  return fmt::to_string(fmt::join(figures, ","));
}

// Only of what a manager hands out. Of anything else, the zones do not know how much is taken.
void AddFreeAmounts(const snapshot::Snapshot& snapshot, cnr::Zones& zones) {
  const kube::KubeletState& state = *snapshot.kubelet;
  std::vector<kube::ResourceList> free;
  free.reserve(snapshot.machine->numa_nodes.size());
  for (const topology::NumaNode& node : snapshot.machine->numa_nodes)
    free.push_back(cnr::FreeIn(cnr::NumaZone(zones, *snapshot.machine, node)));
  std::set<std::string> others;
  for (const auto& [id, node] : state.memory) {
    for (const auto& [resource, pool] : node.pools) {
      if (kube::IsHugepages(resource) && pool.allocatable > 0) others.insert(resource);
    }
  }
  for (const auto& [device, nodes] : state.healthy_devices) {
    if (!nodes.empty()) others.insert(device.resource);
  }
  std::vector<std::string> parts;
  parts.reserve(others.size());
  for (const std::string& resource : others) parts.push_back(resource + "=" + FreeByNuma(free, resource));

  cnr::Strings& attributes = cnr::FirstSocket(zones)->attributes;
  if (state.static_cpus) attributes[kFreeCpus] = FreeByNuma(free, kube::kCpu);
  if (state.static_memory) attributes[kFreeMemory] = FreeByNuma(free, kube::kMemory);
  if (!parts.empty()) attributes[kFreeOther] = fmt::to_string(fmt::join(parts, " "));
}

}  // namespace

bool IsNodeAttribute(std::string_view name) {
  static constexpr std::array<std::string_view, 6> kNames = {
      cnr::kLayoutAttribute, cnr::kConfigAttribute, cnr::kStateAttribute, kFreeCpus, kFreeMemory, kFreeOther};
  return std::ranges::count(kNames, name) > 0;
}

void RemoveNodeAttributes(cnr::Zones& zones) {
  for (auto& [id, zone] : zones) {
    if (id.type == cnr::kSocketZone)
      std::erase_if(zone.attributes, [](const auto& attribute) { return IsNodeAttribute(attribute.first); });
  }
}

cnr::Strings AddNodeAttributes(const snapshot::Snapshot& snapshot, cnr::Zones& zones) {
  if (!snapshot.kubelet || cnr::FirstSocket(zones) == nullptr) return {};
  AddFreeAmounts(snapshot, zones);
  if (snapshot.kubelet_config) cnr::AddAdmissionState(snapshot, zones);
  cnr::Strings added = cnr::FirstSocket(zones)->attributes;
  std::erase_if(added, [](const auto& attribute) { return !IsNodeAttribute(attribute.first); });
  return added;
}

}  // namespace reporters
