#include "cnr/report.h"

#include <algorithm>

namespace cnr {

void AddTo(Resources& total, const Resources& more) {
  const auto add = [](std::optional<kube::ResourceList>& sum, const std::optional<kube::ResourceList>& list) {
    if (!list) return;
    if (!sum) sum.emplace();
    kube::AddTo(*sum, *list);
  };
  add(total.capacity, more.capacity);
  add(total.allocatable, more.allocatable);
}

kube::ResourceList FreeIn(const Zone& zone) {
  kube::ResourceList free = zone.resources.allocatable.value_or(kube::ResourceList());
  for (auto& [resource, amount] : free) {
    for (const auto& [consumer, requests] : zone.allocations)
      amount -= std::min(amount, kube::AmountOf(requests, resource));
  }
  return free;
}

Zone* FirstSocket(Zones& zones) {
  const auto first = zones.lower_bound({.type = kSocketZone});
  return first != zones.end() && first->first.type == kSocketZone ? &first->second : nullptr;
}

std::string ConsumerName(std::string_view name_space, std::string_view name, std::string_view uid) {
  const auto known = [](std::string_view part) { return std::string(part.empty() ? kUnknownPart : part); };
  return known(name_space) + "/" + known(name) + "/" + known(uid);
}

}  // namespace cnr
