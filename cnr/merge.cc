// The upstream functions named here are in pkg/util/cnr.go of katalyst-core.
#include "cnr/merge.h"

namespace cnr {
namespace {

template <typename Map>
void AddMissing(Map& into, const Map& from) {
  into.insert(from.begin(), from.end());
}

void MergeList(std::optional<kube::ResourceList>& into, const std::optional<kube::ResourceList>& from) {
  if (!from) return;
  if (!into) into.emplace();
  AddMissing(*into, *from);
}

// Mirrors MergeResourcePackages and MergeResourcePools.
void MergeBundles(Bundles& into, const Bundles& from) {
  for (const auto& [name, source] : from) {
    Bundle& bundle = into[name];
    MergeList(bundle.allocatable, source.allocatable);
    MergeList(bundle.least, source.least);
    MergeList(bundle.most, source.most);
    AddMissing(bundle.attributes, source.attributes);
  }
}

// Mirrors MergeResources.
void MergeResources(Resources& into, const Resources& from) {
  MergeList(into.capacity, from.capacity);
  MergeList(into.allocatable, from.allocatable);
  MergeBundles(into.packages, from.packages);
  MergeBundles(into.pools, from.pools);
}

}  // namespace

// Mirrors MergeTopologyZone, with MergeAttributes, MergeAllocations and MergeSiblings.
void Merge(Zone& into, const Zone& from) {
  MergeResources(into.resources, from.resources);
  AddMissing(into.attributes, from.attributes);
  for (const auto& [consumer, requests] : from.allocations) AddMissing(into.allocations[consumer], requests);
  for (const auto& [sibling, attributes] : from.siblings) AddMissing(into.siblings[sibling], attributes);
  for (const auto& [id, child] : from.children) Merge(into.children[id], child);
}

// Taints are merged as by MergeTaints. For single values Katalyst lets the last win, in an order that depends on their
// content. Here the first wins throughout.
void Merge(Report& into, const Report& from) {
  AddMissing(into.labels, from.labels);
  AddMissing(into.annotations, from.annotations);
  AddMissing(into.properties, from.properties);
  AddMissing(into.taints, from.taints);
  AddMissing(into.conditions, from.conditions);
  if (!into.topology_policy) into.topology_policy = from.topology_policy;
  MergeResources(into.resources, from.resources);
  if (!into.metrics) into.metrics = from.metrics;
  for (const auto& [id, zone] : from.zones) Merge(into.zones[id], zone);
  into.allocations_unknown = into.allocations_unknown || from.allocations_unknown;
}

}  // namespace cnr
