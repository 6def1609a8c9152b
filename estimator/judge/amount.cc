#include "estimator/judge/amount.h"

#include "kube/objects/resources.h"

namespace estimator {

int64_t ToAmount(std::string_view resource, const kube::Quantity& quantity) {
  const int64_t amount = resource == kube::kCpu ? quantity.MilliValue() : quantity.Value();
  return std::clamp<int64_t>(amount, 0, kLargestAmount);
}

kube::Quantity ToQuantity(std::string_view resource, int64_t amount) {
  if (resource == kube::kCpu) return kube::Quantity::Milli(amount);
  return kube::IsMeasuredInBytes(resource) ? kube::Quantity::Bytes(amount) : kube::Quantity::Count(amount);
}

std::string AmountText(std::string_view resource, int64_t amount) {
  return kube::Rounded(resource, ToQuantity(resource, amount));
}

}  // namespace estimator
