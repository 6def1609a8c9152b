#include "kube/objects/resources.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/format/json.h"

namespace kube {

// Mirrors HugePageResourceName in pkg/apis/core/v1/helper/helpers.go.
std::string HugepageResource(topology::Bytes page_size) { return "hugepages-" + Quantity::Bytes(page_size).ToString(); }

topology::Bytes PageSizeOf(std::string_view hugepage_resource) {
  return Quantity::Parse(hugepage_resource.substr(hugepage_resource.find('-') + 1)).Value();
}

Quantity AmountOf(const ResourceList& list, std::string_view resource) {
  const auto found = list.find(resource);
  return found == list.end() ? Quantity() : found->second;
}

void AddTo(ResourceList& total, const ResourceList& more) {
  for (const auto& [resource, amount] : more) total[resource] += amount;
}

// Mirrors maxResourceList in staging/src/k8s.io/component-helpers/resource/helpers.go.
void RaiseTo(ResourceList& list, const ResourceList& floor) {
  for (const auto& [resource, amount] : floor) {
    Quantity& current = list.try_emplace(resource, amount).first->second;
    current = std::max(current, amount);
  }
}

ResourceList CapacityOf(const topology::NumaNode& node) {
  ResourceList capacity = {{kCpu, Quantity::Count(std::ssize(node.cpus))}, {kMemory, Quantity::Bytes(node.memory)}};
  for (const auto& [size, pages] : node.hugepages) capacity[HugepageResource(size)] = Quantity::Bytes(size * pages);
  return capacity;
}

std::string Rounded(std::string_view resource, const Quantity& amount) {
  if (!IsMeasuredInBytes(resource)) {
    return amount.IsWhole() ? std::to_string(amount.Value()) : amount.ToString();
  }
  auto size = static_cast<double>(amount.Value());
  const char* unit = "";
  for (const char* larger : {"Ki", "Mi", "Gi", "Ti"}) {
    if (size < 1024) break;
    size /= 1024;
    unit = larger;
  }
  return fmt::format("{}{}", std::round(size * 10) / 10, unit);
}

Quantity ReadQuantity(JsonView json) { return json.Exists() ? json.ParseWith(Quantity::Parse) : Quantity(); }

ResourceList ReadResourceList(JsonView json) {
  ResourceList list;
  for (const auto& [resource, amount] : json.Members())
    list.insert_or_assign(list.end(), std::string(resource), ReadQuantity(amount));
  return list;
}

Json ToJson(const ResourceList& list) { return Json::ObjectOf(list, &Quantity::ToString); }

std::string AmountsText(const ResourceList& amounts) {
  std::vector<std::string> parts;
  for (const auto& [resource, amount] : amounts) parts.push_back(resource + " " + amount.ToString());
  return parts.empty() ? "none" : fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace kube
