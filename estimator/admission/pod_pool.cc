#include "estimator/admission/pod_pool.h"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

namespace estimator {
namespace {

Rejection EmptyPool(std::string message) {
  return {.reason = "EmptyPodSharedPoolError", .message = std::move(message)};
}

// The words in which the two managers' messages differ.
struct PoolWords {
  std::string_view for_init;
  std::string_view requests;
  std::string_view for_lasting;
};

// `own_amount` gives what a container has to itself, and nothing for one that shares.
template <typename OwnAmount>
std::optional<Rejection> NothingToShare(const PodRequest& pod, int64_t total, const PoolWords& words,
                                        const OwnAmount& own_amount) {
  int64_t left = total;
  bool any_lasting_shares = false;
  for (const ContainerRequest& container : pod.containers) {
    const std::optional<int64_t> own = own_amount(container);
    if (!container.is_init) {
      left = std::max<int64_t>(left - own.value_or(0), 0);
      any_lasting_shares = any_lasting_shares || !own;
    } else if (!own && left == 0) {
      return EmptyPool(
          fmt::format("pod rejected, pod has shared init containers but no {} available for them", words.for_init));
    }
  }
  if (!any_lasting_shares || left > 0) return std::nullopt;
  return EmptyPool(fmt::format(
      "pod rejected, sum of exclusive container {} requests equals pod budget, leaving no {} for shared containers",
      words.requests, words.for_lasting));
}

}  // namespace

std::optional<Rejection> NoCpusToShare(const PodRequest& pod) {
  if (pod.pool->cpus == 0) return std::nullopt;
  const auto own_cpus = [](const ContainerRequest& container) {
    return container.cpus == 0 ? std::nullopt : std::optional(static_cast<int64_t>(container.cpus));
  };
  return NothingToShare(pod, static_cast<int64_t>(pod.pool->cpus), {"cpus", "cpu", "cpus"}, own_cpus);
}

std::optional<Rejection> NoMemoryToShare(const Managers& managers, const PodRequest& pod) {
  if (pod.pool->memory.empty() || !pod.pool->unpinnable.empty()) return std::nullopt;
  for (const ContainerRequest& container : pod.containers) {
    if (container.unpinnable == kFractionOfAByte) return EmptyPool("[memorymanager] " + container.unpinnable);
  }
  for (const ResourceAmount& pooled : pod.pool->memory) {
    const auto own_bytes = [&](const ContainerRequest& container) -> std::optional<int64_t> {
      if (container.memory.empty()) return std::nullopt;
      const auto own = std::ranges::find(container.memory, pooled.index, &ResourceAmount::index);
      return own == container.memory.end() ? 0 : own->amount;
    };
    const std::string& type = managers.memory_types[pooled.index];
    if (auto rejection = NothingToShare(pod, pooled.amount, {type, type, "memory"}, own_bytes)) return rejection;
  }
  return std::nullopt;
}

}  // namespace estimator
