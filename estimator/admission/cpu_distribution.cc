#include "estimator/admission/cpu_distribution.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "estimator/admission/cpu_packing.h"

namespace estimator {
namespace {

using topology::CpuSet;
using CpusByNode = std::vector<size_t>;  // By position in CpuLayout::numa_nodes.

constexpr int64_t kStepsForCombination = 4;

// Behaves as a Go slice does under append. The kubelet keeps its best combination without copying it, so later ones
// overwrite part of it wherever they share an array. It then allocates from the overwritten one, and so must we.
class GoSlice {
 public:
  GoSlice Append(size_t node) const {
    GoSlice longer = *this;
    if (!array_ || size_ == array_->size()) {
      longer.array_ = std::make_shared<std::vector<size_t>>(std::max<size_t>(1, 2 * size_));
      std::ranges::copy(nodes(), longer.array_->begin());
    }
    (*longer.array_)[size_] = node;
    ++longer.size_;
    return longer;
  }
  std::span<const size_t> nodes() const { return array_ ? std::span(*array_).first(size_) : std::span<const size_t>(); }

 private:
  std::shared_ptr<std::vector<size_t>> array_;
  size_t size_ = 0;
};

// Visits `chosen` with each choice of `count` more of `nodes`, until `visit` returns false. Returns whether it never
// did. Mirrors iterateCombinations.
template <typename Visit>
bool ForEachCombination(std::span<const size_t> nodes, size_t count, const GoSlice& chosen, const Visit& visit) {
  if (count == 0) return visit(chosen);
  for (size_t i = 0; i + count <= nodes.size(); ++i) {
    if (!ForEachCombination(nodes.subspan(i + 1), count - 1, chosen.Append(nodes[i]), visit)) return false;
  }
  return true;
}

size_t DivideUp(size_t a, size_t b) { return ((a - 1) / b) + 1; }

double RoundToThousandths(double value) { return std::round(value * 1000) / 1000; }

// A way to distribute the CPUs. As it starts out, it stands for "there is none".
struct Distribution {
  double imbalance = std::numeric_limits<double>::max();
  GoSlice sharing;             // The nodes that each give an equal share.
  GoSlice remainder;           // Those that give the rest, a chunk at a time.
  bool in_one_socket = false;  // Set only where that is preferred.
};

size_t ChunkOf(const CpuLayout& layout, const CpuOptions& options) {
  return options.full_cores_only ? layout.threads_per_core() : 1;
}

class Distributor {
 public:
  Distributor(const CpuLayout& layout, const CpuSet& candidates, size_t count, const CpuOptions& options,
              Effort& effort)
      : layout_(layout),
        candidates_(candidates),
        count_(count),
        chunk_(ChunkOf(layout, options)),
        capped_(options.capped_shares),
        by_socket_(options.capped_shares && options.by_socket),
        effort_(effort),
        order_(NumaOrder(layout, candidates)) {
    for (const CpuLayout::Unit& node : layout.numa_nodes()) free_.push_back(candidates.CountCommon(node.cpus));
  }

  CpuSet Distribute() const {
    // These bounds mirror rangeNUMANodesNeededToSatisfy.
    const size_t chunks = count_ / chunk_;
    const size_t chunks_per_node = DivideUp(DivideUp(layout_.cpus, chunk_), free_.size());
    const size_t fewest_nodes = DivideUp(chunks, chunks_per_node);
    const size_t most_nodes = std::min(chunks, order_.size());
    for (size_t width = fewest_nodes; width <= most_nodes && !effort_.exhausted(); ++width) {
      const Distribution best = BestOfWidth(width);
      if (!best.sharing.nodes().empty()) return TakeCpus(best);
    }
    return PackCpus(layout_, candidates_, count_);
  }

 private:
  // With `capped`, no more than the poorest of them has.
  size_t ShareAmong(const GoSlice& sharing, bool capped) const {
    size_t share = count_ / sharing.nodes().size();
    if (capped) {
      for (const size_t node : sharing.nodes()) share = std::min(share, free_[node]);
    }
    return share / chunk_ * chunk_;
  }
  size_t RestAfter(const GoSlice& sharing, size_t share) const { return count_ - (share * sharing.nodes().size()); }

  // Mirrors AreNUMANodesInSameSocket in topology/topology.go.
  bool InOneSocket(const GoSlice& sharing) const {
    CpuSet cpus;
    for (const size_t node : sharing.nodes()) cpus |= layout_.numa_nodes()[node].cpus;
    return std::ranges::any_of(layout_.sockets(),
                               [&](const CpuLayout::Unit& socket) { return socket.cpus.Includes(cpus); });
  }

  // Mirrors mean and standardDeviation, with their rounding.
  double Imbalance(const CpusByNode& free) const {
    const auto nodes = static_cast<double>(order_.size());
    double sum = 0;
    for (const size_t node : order_) sum += static_cast<double>(free[node]);
    const double mean = RoundToThousandths(sum / nodes);
    double squares = 0;
    for (const size_t node : order_) {
      const double deviation = static_cast<double>(free[node]) - mean;
      squares += deviation * deviation;
    }
    return RoundToThousandths(std::sqrt(squares / nodes));
  }

  // Takes `rest` out of `free`, a chunk from each node in turn, and tells `on_chunk` of each. False if they run out.
  template <typename OnChunk>
  bool DealOut(size_t rest, const GoSlice& nodes, CpusByNode& free, const OnChunk& on_chunk) const {
    while (rest > 0) {
      const size_t before = rest;
      for (const size_t node : nodes.nodes()) {
        if (rest == 0 || free[node] < chunk_) continue;
        free[node] -= chunk_;
        rest -= chunk_;
        on_chunk(node);
      }
      if (rest == before) return false;
    }
    return true;
  }

  Distribution BestOfWidth(size_t width) const {
    Distribution best;
    ForEachCombination(order_, width, GoSlice(), [&](const GoSlice& sharing) {
      const bool unbeatable = best.imbalance == 0 && (!by_socket_ || best.in_one_socket);
      if (unbeatable || !effort_.Spend(kStepsForCombination)) return false;
      if (!CanGive(sharing)) return true;
      Distribution candidate = BestAmong(sharing);
      candidate.in_one_socket = by_socket_ && InOneSocket(sharing);
      const bool better = candidate.in_one_socket == best.in_one_socket ? candidate.imbalance < best.imbalance
                                                                        : candidate.in_one_socket;
      if (better) best = std::move(candidate);
      return true;
    });
    return best;
  }

  // Whether each of the nodes has its share, and together they have enough whole chunks.
  bool CanGive(const GoSlice& sharing) const {
    const size_t share = ShareAmong(sharing, /*capped=*/by_socket_);
    size_t chunks = 0;
    for (const size_t node : sharing.nodes()) {
      if (free_[node] < share) return false;
      chunks += free_[node] / chunk_;
    }
    return chunks * chunk_ >= count_;
  }

  // With those nodes sharing, tries each subset of them for the rest, the largest subsets first.
  Distribution BestAmong(const GoSlice& sharing) const {
    const size_t share = ShareAmong(sharing, /*capped=*/by_socket_);
    CpusByNode after_shares = free_;
    std::vector<size_t> with_more;
    for (const size_t node : sharing.nodes()) {
      after_shares[node] -= share;
      if (after_shares[node] >= chunk_) with_more.push_back(node);
    }
    const size_t rest = RestAfter(sharing, share);
    if (rest == 0) return {.imbalance = Imbalance(after_shares), .sharing = sharing};

    Distribution best{.sharing = sharing};
    for (size_t width = with_more.size(); width >= 1; --width) {
      ForEachCombination(with_more, width, GoSlice(), [&](const GoSlice& remainder) {
        CpusByNode left = after_shares;
        const bool enough = DealOut(rest, remainder, left, [](size_t /*node*/) {});
        if (enough && Imbalance(left) < best.imbalance) {
          best.imbalance = Imbalance(left);
          best.remainder = remainder;
        }
        return effort_.Spend(kStepsForCombination);
      });
    }
    return best;
  }

  // An overwritten slice may name a node that is too short. The result is then too small, and the kubelet fails.
  CpuSet TakeCpus(const Distribution& distribution) const {
    CpuSet taken;
    const auto take = [&](size_t node, size_t count) {
      const CpuSet left_there = (candidates_ & layout_.numa_nodes()[node].cpus) - taken;
      taken |= PackCpus(layout_, left_there, count);
    };
    CpusByNode free = free_;
    const size_t share = ShareAmong(distribution.sharing, capped_);
    for (const size_t node : distribution.sharing.nodes()) {
      if (free[node] < share) continue;
      free[node] -= share;
      take(node, share);
    }
    DealOut(RestAfter(distribution.sharing, share), distribution.remainder, free,
            [&](size_t node) { take(node, chunk_); });
    return taken;
  }

  const CpuLayout& layout_;
  const CpuSet& candidates_;
  size_t count_;
  size_t chunk_;
  bool capped_;
  bool by_socket_;  // Before 1.37, align-by-socket has no say here.
  Effort& effort_;
  std::vector<size_t> order_;  // The nodes that have candidates.
  CpusByNode free_;
};

}  // namespace

CpuSet DistributeCpus(const CpuLayout& layout, const CpuSet& candidates, size_t count, const CpuOptions& options,
                      Effort& effort) {
  if (count == 0 || count % ChunkOf(layout, options) != 0) return PackCpus(layout, candidates, count);
  return Distributor(layout, candidates, count, options, effort).Distribute();
}

CpuSet TakeByTopology(const CpuLayout& layout, const CpuSet& candidates, size_t count, const CpuOptions& options,
                      Effort& effort) {
  return options.across_numa ? DistributeCpus(layout, candidates, count, options, effort)
                             : PackCpus(layout, candidates, count, options);
}

}  // namespace estimator
