#include "cnr/report.h"

namespace cnr {

void AddTo(Resources& total, const Resources& more) {
  const auto add = [](std::optional<kube::ResourceList>& sum, const std::optional<kube::ResourceList>& list) {
    if (list) kube::AddTo(sum ? *sum : sum.emplace(), *list);
  };
  add(total.capacity, more.capacity);
  add(total.allocatable, more.allocatable);
}

}  // namespace cnr
