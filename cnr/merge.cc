#include "cnr/merge.h"

namespace cnr {
namespace {

template <typename Map>
void AddMissing(Map& into, const Map& from) {
  into.insert(from.begin(), from.end());
}

void MergeList(std::optional<kube::ResourceList>& into, const std::optional<kube::ResourceList>& from) {
  if (from) AddMissing(into ? *into : into.emplace(), *from);
}

void MergeResources(Resources& into, const Resources& from) {
  MergeList(into.capacity, from.capacity);
  MergeList(into.allocatable, from.allocatable);
}

void MergeZones(Zones& into, const Zones& from) {
  for (const auto& [id, source] : from) {
    Zone& zone = into[id];
    MergeResources(zone.resources, source.resources);
    AddMissing(zone.attributes, source.attributes);
    for (const auto& [consumer, requests] : source.allocations) AddMissing(zone.allocations[consumer], requests);
    for (const auto& [sibling, attributes] : source.siblings) AddMissing(zone.siblings[sibling], attributes);
    MergeZones(zone.children, source.children);
  }
}

}  // namespace

void Merge(Report& into, const Report& from) {
  AddMissing(into.labels, from.labels);
  AddMissing(into.annotations, from.annotations);
  AddMissing(into.properties, from.properties);
  AddMissing(into.taints, from.taints);
  AddMissing(into.conditions, from.conditions);
  if (!into.topology_policy) into.topology_policy = from.topology_policy;
  MergeResources(into.resources, from.resources);
  MergeZones(into.zones, from.zones);
  into.allocations_unknown = into.allocations_unknown || from.allocations_unknown;
}

}  // namespace cnr
