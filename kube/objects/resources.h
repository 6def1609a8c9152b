// Resource names and lists of amounts.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/format/fwd.h"
#include "kube/objects/quantity.h"
#include "topology/machine.h"

namespace kube {

using ResourceList = std::map<std::string, Quantity, std::less<>>;

inline constexpr const char* kCpu = "cpu";
inline constexpr const char* kMemory = "memory";
inline constexpr const char* kStorage = "ephemeral-storage";
inline constexpr const char* kPodCount = "pods";
inline constexpr const char* kReclaimedCpu = "resource.katalyst.kubewharf.io/reclaimed_millicpu";
inline constexpr const char* kReclaimedMemory = "resource.katalyst.kubewharf.io/reclaimed_memory";

// "hugepages-2Mi"
std::string HugepageResource(topology::Bytes page_size);
// The inverse. Fails if the name does not end in a quantity, and may give 0 or less.
topology::Bytes PageSizeOf(std::string_view hugepage_resource);
inline bool IsHugepages(std::string_view resource) { return resource.starts_with("hugepages-"); }
// Only by its whole name: volcano.sh/gpu-memory, say, is a count like any device plugin's.
inline bool IsMeasuredInBytes(std::string_view resource) {
  return resource == kMemory || resource == kStorage || resource == "storage" || resource == kReclaimedMemory ||
         IsHugepages(resource);
}
// Such as a device plugin's. Mirrors the test of the domain in IsExtendedResourceName, in
// pkg/apis/core/v1/helper/helpers.go.
inline bool IsExtended(std::string_view resource) {
  return resource.find('/') != std::string_view::npos && resource.find("kubernetes.io/") == std::string_view::npos;
}

// Zero if the list lacks it.
Quantity AmountOf(const ResourceList& list, std::string_view resource);
void AddTo(ResourceList& total, const ResourceList& more);
// Raises each amount to at least that in `floor`.
void RaiseTo(ResourceList& list, const ResourceList& floor);

// CPUs, memory (hugepages included, as Kubernetes counts it) and hugepages of each size.
ResourceList CapacityOf(const topology::NumaNode& node);

// For people: memory and the like in the largest binary unit, to one decimal.
std::string Rounded(std::string_view resource, const Quantity& amount);

Quantity ReadQuantity(JsonView json);
ResourceList ReadResourceList(JsonView json);
Json ToJson(const ResourceList& list);

// "cpu 2, memory 1Gi"; "none" if empty.
std::string AmountsText(const ResourceList& amounts);

}  // namespace kube
