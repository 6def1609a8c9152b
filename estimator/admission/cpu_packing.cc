#include "estimator/admission/cpu_packing.h"

#include <algorithm>
#include <ranges>

namespace estimator {
namespace {

using topology::CpuSet;
using Units = std::vector<CpuLayout::Unit>;

struct Ranked {
  size_t free = 0;
  size_t index = 0;

  auto operator<=>(const Ranked&) const = default;
};
using Order = std::vector<Ranked>;

class Packer {
 public:
  Packer(const CpuLayout& layout, CpuSet candidates, size_t count)
      : layout_(layout), free_(std::move(candidates)), need_(count) {}

  // The kubelet works out the order at the start of each step, and not again within it.
  CpuSet Pack(bool by_cache) && {
    for (const Units* level : {&layout_.outer, &layout_.inner}) {
      if (std::ranges::none_of(*level, [&](const auto& unit) { return unit.size <= need_; })) continue;
      // A NUMA node is whole by its own size, a socket or core by the machine's average.
      const size_t average = level == &layout_.sockets() ? layout_.cpus / level->size() : 0;
      TakeWhole(*level, level == &layout_.outer ? OuterOrder() : InnerOrder(), average);
    }
    if (by_cache && need_ > 0) TakeByCache();
    if (need_ > 0 && need_ >= layout_.threads_per_core()) TakeWholeCores();
    for (const Ranked& core : need_ > 0 ? CoreOrder() : Order()) {
      for (const topology::CpuId cpu : layout_.cores[core.index].cpus) {
        if (need_ > 0 && free_.Contains(cpu)) Take({cpu});
      }
      if (need_ == 0) break;
    }
    return std::move(taken_);
  }

  Order NumaOrder() const { return layout_.numa_outside ? OuterOrder() : InnerOrder(); }

 private:
  // Appends those of the units that have free CPUs: fewest first, then by id.
  template <typename Indexes>
  void Rank(const Units& units, const Indexes& indexes, Order& order) const {
    const auto start = std::ssize(order);
    order.reserve(order.size() + std::ranges::size(indexes));
    for (const size_t index : indexes) {
      if (const size_t free = free_.CountCommon(units[index].cpus); free > 0) order.push_back({free, index});
    }
    std::sort(order.begin() + start, order.end());
  }

  Order PartsOrder(const Units& wholes, const Order& order, const Units& parts) const {
    Order result;
    for (const Ranked& whole : order) Rank(parts, wholes[whole.index].parts, result);
    return result;
  }

  Order OuterOrder() const {
    Order order;
    Rank(layout_.outer, std::views::iota(size_t{0}, layout_.outer.size()), order);
    return order;
  }
  Order InnerOrder() const { return PartsOrder(layout_.outer, OuterOrder(), layout_.inner); }
  Order CoreOrder() const { return PartsOrder(layout_.inner, InnerOrder(), layout_.cores); }

  Order CacheOrder() const {
    Order order;
    for (const Ranked& node : NumaOrder()) {
      const CpuSet here = free_ & layout_.numa_nodes()[node.index].cpus;
      std::vector<size_t> caches;
      for (size_t i = 0; i < layout_.caches.size(); ++i) {
        if (here.CountCommon(layout_.caches[i].cpus) > 0) caches.push_back(i);
      }
      Rank(layout_.caches, caches, order);
    }
    return order;
  }

  void Take(const CpuSet& cpus) {
    need_ -= cpus.size();
    free_ -= cpus;
    taken_ |= cpus;
  }

  void TakeWhole(const Units& units, const Order& order, size_t average) {
    for (const Ranked& ranked : order) {
      const CpuLayout::Unit& unit = units[ranked.index];
      if (ranked.free == (average > 0 ? average : unit.size) && unit.size <= need_) Take(unit.cpus);
    }
  }

  // Whole cores all have as many free CPUs, so they come in order of id and need no ranking.
  void TakeWholeCores() {
    const size_t threads = layout_.threads_per_core();
    for (const Ranked& inner : InnerOrder()) {
      for (const size_t index : layout_.inner[inner.index].parts) {
        const CpuLayout::Unit& core = layout_.cores[index];
        if (core.size <= need_ && free_.CountCommon(core.cpus) == threads) Take(core.cpus);
        if (need_ < threads) return;
      }
    }
  }

  void TakeByCache() {
    for (const Ranked& cache : CacheOrder()) {
      if (need_ >= layout_.cpus / layout_.caches.size()) TakeWhole(layout_.caches, CacheOrder(), 0);
      if (need_ > 0) TakeFromCache(layout_.caches[cache.index].cpus);
      if (need_ == 0) return;
    }
  }

  // Its lowest cores, and only if their free threads are just what is needed.
  void TakeFromCache(const CpuSet& cache) {
    const size_t threads = layout_.threads_per_core();
    const CpuSet here = free_ & cache;
    size_t cores = (need_ + threads - 1) / threads;
    CpuSet cpus;
    for (const CpuLayout::Unit& core : layout_.cores) {
      if (cores == 0) break;
      if (here.CountCommon(core.cpus) == 0) continue;
      cpus |= free_ & core.cpus;
      --cores;
    }
    if (need_ % 2 == 1 && threads > 1 && cpus.size() > need_) cpus.Erase(*std::ranges::max_element(cpus));
    if (cpus.size() == need_) Take(cpus);
  }

  const CpuLayout& layout_;
  CpuSet free_;
  size_t need_;
  CpuSet taken_;
};

}  // namespace

CpuSet PackCpus(const CpuLayout& layout, const CpuSet& candidates, size_t count, bool by_cache) {
  return count == 0 ? CpuSet() : Packer(layout, candidates, count).Pack(by_cache);
}

std::vector<size_t> NumaOrder(const CpuLayout& layout, const CpuSet& candidates) {
  std::vector<size_t> indexes;
  for (const Ranked& node : Packer(layout, candidates, 0).NumaOrder()) indexes.push_back(node.index);
  return indexes;
}

}  // namespace estimator
