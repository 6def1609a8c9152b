#include "estimator/admission/cpu_packing.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace estimator {
namespace {

using topology::CpuSet;
using Units = std::vector<CpuLayout::Unit>;

struct RankedUnit {
  size_t free = 0;  // How many of its CPUs were free when it was ranked.
  size_t index = 0;

  auto operator<=>(const RankedUnit&) const = default;
};
using Order = std::vector<RankedUnit>;

// Mirrors cpuAccumulator. Like it, each step works out its order when it starts, and not again.
class CpuAccumulator {
 public:
  CpuAccumulator(const CpuLayout& layout, CpuSet candidates, size_t count)
      : layout_(layout), free_(std::move(candidates)), missing_(count) {}

  CpuSet Pack(const CpuOptions& options) && {
    if (layout_.numa_outside) {
      TakeWholeNumaNodes();
      TakeWholeSockets();
    } else {
      TakeWholeSockets();
      TakeWholeNumaNodes();
    }
    if (options.by_cache) TakeByCache();
    if (options.across_cores) {
      TakeLowestThreads();
    } else {
      TakeWholeCores();
      TakeThreads();
    }
    return std::move(taken_);
  }

  Order NumaOrder() const { return layout_.numa_outside ? OuterOrder() : InnerOrder(); }

 private:
  // Appends those of the units that have free CPUs: fewest first, then by id. Mirrors sort.
  template <typename Indexes>
  void AppendRanked(const Units& units, const Indexes& indexes, Order& order) const {
    const auto start = std::ssize(order);
    order.reserve(order.size() + std::ranges::size(indexes));
    for (const size_t index : indexes) {
      if (const size_t free = free_.CountCommon(units[index].cpus); free > 0) order.push_back({free, index});
    }
    std::sort(order.begin() + start, order.end());
  }

  // The parts of the first whole, ranked among themselves, then those of the second, and so on.
  Order PartsOrder(const Units& wholes, const Order& of_wholes, const Units& parts) const {
    Order order;
    for (const RankedUnit& whole : of_wholes) AppendRanked(parts, wholes[whole.index].parts, order);
    return order;
  }

  Order OuterOrder() const {
    Order order;
    AppendRanked(layout_.outer, std::views::iota(size_t{0}, layout_.outer.size()), order);
    return order;
  }
  Order InnerOrder() const { return PartsOrder(layout_.outer, OuterOrder(), layout_.inner); }
  // Mirror sortAvailableSockets and sortAvailableCores.
  Order SocketOrder() const { return layout_.numa_outside ? InnerOrder() : OuterOrder(); }
  Order CoreOrder() const { return PartsOrder(layout_.inner, InnerOrder(), layout_.cores); }

  // Mirrors sortAvailableUncoreCaches.
  Order CacheOrder() const {
    Order order;
    for (const RankedUnit& node : NumaOrder()) {
      const CpuSet free_here = free_ & layout_.numa_nodes()[node.index].cpus;
      std::vector<size_t> caches;
      for (size_t i = 0; i < layout_.caches.size(); ++i) {
        if (free_here.Overlaps(layout_.caches[i].cpus)) caches.push_back(i);
      }
      AppendRanked(layout_.caches, caches, order);
    }
    return order;
  }

  void Take(const CpuSet& cpus) {
    missing_ -= cpus.size();
    free_ -= cpus;
    taken_ |= cpus;
  }

  // Where none is, the ranking can be spared.
  bool AnySmallEnough(const Units& units) const {
    return std::ranges::any_of(units, [&](const CpuLayout::Unit& unit) { return unit.size <= missing_; });
  }

  void TakeThoseAllFree(const Units& units, const Order& order) {
    for (const RankedUnit& ranked : order) {
      const CpuLayout::Unit& unit = units[ranked.index];
      if (ranked.free == unit.size && unit.size <= missing_) Take(unit.cpus);
    }
  }

  // Mirrors takeFullNUMANodes.
  void TakeWholeNumaNodes() {
    if (AnySmallEnough(layout_.numa_nodes())) TakeThoseAllFree(layout_.numa_nodes(), NumaOrder());
  }

  // Mirrors takeFullSockets. isSocketFree compares with the machine's average, and not with the socket's own size.
  void TakeWholeSockets() {
    if (!AnySmallEnough(layout_.sockets())) return;
    for (const RankedUnit& ranked : SocketOrder()) {
      const CpuLayout::Unit& socket = layout_.sockets()[ranked.index];
      if (ranked.free == layout_.cpus_per_socket() && socket.size <= missing_) Take(socket.cpus);
    }
  }

  // Mirrors takeUncoreCache and takeFullUncore.
  void TakeByCache() {
    if (missing_ == 0) return;
    for (const RankedUnit& cache : CacheOrder()) {
      if (missing_ >= layout_.cpus_per_cache()) TakeThoseAllFree(layout_.caches, CacheOrder());
      if (missing_ > 0) TakePartOfCache(layout_.caches[cache.index].cpus);
      if (missing_ == 0) return;
    }
  }

  // Mirrors takePartialUncore: the cache's lowest cores, and only if their free threads are just what is missing.
  void TakePartOfCache(const CpuSet& cache) {
    const size_t threads = layout_.threads_per_core();
    const CpuSet free_here = free_ & cache;
    size_t cores_wanted = (missing_ + threads - 1) / threads;
    CpuSet cpus;
    for (const CpuLayout::Unit& core : layout_.cores) {
      if (cores_wanted == 0) break;
      if (!free_here.Overlaps(core.cpus)) continue;
      cpus |= free_ & core.cpus;
      --cores_wanted;
    }
    // An odd count leaves the last thread free.
    if (missing_ % 2 == 1 && threads > 1 && cpus.size() > missing_) cpus.Erase(*std::ranges::max_element(cpus));
    if (cpus.size() == missing_) Take(cpus);
  }

  // Mirrors takeFullCores. Whole cores all have as many free CPUs, so they come in order of id and need no ranking.
  void TakeWholeCores() {
    const size_t threads = layout_.threads_per_core();
    if (missing_ < threads) return;
    for (const RankedUnit& inner : InnerOrder()) {
      for (const size_t index : layout_.inner[inner.index].parts) {
        const CpuLayout::Unit& core = layout_.cores[index];
        if (core.size <= missing_ && free_.CountCommon(core.cpus) == threads) Take(core.cpus);
        if (missing_ < threads) return;
      }
    }
  }

  // Mirrors takeRemainingCPUs and sortAvailableCPUsPacked.
  void TakeThreads() {
    if (missing_ == 0) return;
    for (const RankedUnit& core : CoreOrder()) {
      for (const topology::CpuId cpu : layout_.cores[core.index].cpus) {
        if (free_.Contains(cpu)) Take({cpu});
        if (missing_ == 0) return;
      }
    }
  }

  // Mirrors takeRemainingCPUs and sortAvailableCPUsSpread. It spreads only where a core's threads are numbered far
  // apart.
  void TakeLowestThreads() {
    for (const RankedUnit& socket : SocketOrder()) {
      for (const topology::CpuId cpu : layout_.sockets()[socket.index].cpus) {
        if (missing_ == 0) return;
        if (free_.Contains(cpu)) Take({cpu});
      }
    }
  }

  const CpuLayout& layout_;
  CpuSet free_;
  size_t missing_;
  CpuSet taken_;
};

}  // namespace

CpuSet PackCpus(const CpuLayout& layout, const CpuSet& candidates, size_t count, const CpuOptions& options) {
  if (count == 0) return {};
  return CpuAccumulator(layout, candidates, count).Pack(options);
}

std::vector<size_t> NumaOrder(const CpuLayout& layout, const CpuSet& candidates) {
  std::vector<size_t> indexes;
  for (const RankedUnit& node : CpuAccumulator(layout, candidates, 0).NumaOrder()) indexes.push_back(node.index);
  return indexes;
}

}  // namespace estimator
