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

}  // namespace cnr
