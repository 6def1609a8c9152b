#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>

#include "estimator/admission/cpu_packing.h"

namespace estimator {
namespace {

using topology::CpuSet;

// Behaves as a Go slice does under append. The kubelet keeps its best combination without copying it, so later ones
// overwrite part of it wherever they share an array. It then allocates from the overwritten one, and so must we.
class Slice {
 public:
  Slice With(size_t node) const {
    Slice longer = *this;
    if (!array_ || size_ == array_->size()) {
      longer.array_ = std::make_shared<std::vector<size_t>>(std::max<size_t>(1, 2 * size_));
      std::ranges::copy(nodes(), longer.array_->begin());
    }
    (*longer.array_)[longer.size_++] = node;
    return longer;
  }
  std::span<const size_t> nodes() const { return array_ ? std::span(*array_).first(size_) : std::span<const size_t>(); }

 private:
  std::shared_ptr<std::vector<size_t>> array_;
  size_t size_ = 0;
};

template <typename Visit>
bool ForEachCombination(std::span<const size_t> nodes, size_t count, const Slice& chosen, const Visit& visit) {
  if (count == 0) return visit(chosen);
  for (size_t i = 0; i + count <= nodes.size(); ++i) {
    if (!ForEachCombination(nodes.subspan(i + 1), count - 1, chosen.With(nodes[i]), visit)) return false;
  }
  return true;
}

struct Plan {
  double imbalance = std::numeric_limits<double>::max();
  Slice sharing;    // The nodes that each give an equal share.
  Slice remainder;  // Those that give the rest, a chunk at a time.
};

class Distributor {
 public:
  Distributor(const CpuLayout& layout, const CpuSet& candidates, size_t count, size_t chunk, Effort& effort)
      : layout_(layout),
        candidates_(candidates),
        count_(count),
        chunk_(chunk),
        effort_(effort),
        order_(NumaOrder(layout, candidates)) {
    for (const CpuLayout::Unit& node : layout.numa_nodes()) free_.push_back(candidates.CountCommon(node.cpus));
  }

  CpuSet Distribute() {
    const auto divide_up = [](size_t a, size_t b) { return ((a - 1) / b) + 1; };
    const size_t chunks = count_ / chunk_;
    const size_t fewest = divide_up(chunks, divide_up(divide_up(layout_.cpus, chunk_), free_.size()));
    for (size_t width = fewest; width <= std::min(chunks, order_.size()) && !effort_.exhausted(); ++width) {
      Plan best;
      ForEachCombination(order_, width, {}, [&](const Slice& nodes) {
        if (best.imbalance == 0 || !effort_.Spend(4)) return false;
        if (Plan plan = Evaluate(nodes); plan.imbalance < best.imbalance) best = std::move(plan);
        return true;
      });
      if (!best.sharing.nodes().empty()) return Carry(best);
    }
    return PackCpus(layout_, candidates_, count_, false);
  }

 private:
  size_t Share(size_t width) const { return count_ / width / chunk_ * chunk_; }

  // The standard deviation, with the kubelet's rounding.
  double Imbalance(const std::vector<size_t>& free) const {
    const auto rounded = [](double value) { return std::round(value * 1000) / 1000; };
    const auto count = static_cast<double>(order_.size());
    double sum = 0;
    for (const size_t node : order_) sum += static_cast<double>(free[node]);
    const double mean = rounded(sum / count);
    double squares = 0;
    for (const size_t node : order_)
      squares += (static_cast<double>(free[node]) - mean) * (static_cast<double>(free[node]) - mean);
    return rounded(std::sqrt(squares / count));
  }

  // Takes `rest` from the nodes in turn. False if they run out.
  template <typename Take>
  bool DealOut(size_t rest, std::span<const size_t> nodes, std::vector<size_t>& free, const Take& take) const {
    for (size_t before = 0; rest > 0 && rest != before;) {
      before = rest;
      for (const size_t node : nodes) {
        if (rest == 0 || free[node] < chunk_) continue;
        free[node] -= chunk_;
        rest -= chunk_;
        take(node);
      }
    }
    return rest == 0;
  }

  Plan Evaluate(const Slice& sharing) const {
    const size_t share = Share(sharing.nodes().size());
    size_t chunks = 0;
    for (const size_t node : sharing.nodes()) {
      if (free_[node] < share) return {};
      chunks += free_[node] / chunk_;
    }
    if (chunks * chunk_ < count_) return {};
    std::vector<size_t> after = free_;
    std::vector<size_t> with_more;
    for (const size_t node : sharing.nodes()) {
      after[node] -= share;
      if (after[node] >= chunk_) with_more.push_back(node);
    }
    const size_t rest = count_ - (share * sharing.nodes().size());
    if (rest == 0) return {Imbalance(after), sharing};
    Plan best{.sharing = sharing};
    for (size_t width = with_more.size(); width >= 1; --width) {
      ForEachCombination(with_more, width, {}, [&](const Slice& nodes) {
        std::vector<size_t> left = after;
        if (DealOut(rest, nodes.nodes(), left, [](size_t) {}) && Imbalance(left) < best.imbalance)
          best = {Imbalance(left), sharing, nodes};
        return effort_.Spend(4);
      });
    }
    return best;
  }

  // An overwritten plan may name a node that is too short. The result is then too small, and the kubelet fails.
  CpuSet Carry(const Plan& plan) {
    CpuSet taken;
    const auto take = [&](size_t node, size_t count) {
      taken |= PackCpus(layout_, (candidates_ & layout_.numa_nodes()[node].cpus) - taken, count, false);
    };
    const size_t share = Share(plan.sharing.nodes().size());
    for (const size_t node : plan.sharing.nodes()) {
      if (free_[node] < share) continue;
      free_[node] -= share;
      take(node, share);
    }
    DealOut(count_ - (share * plan.sharing.nodes().size()), plan.remainder.nodes(), free_,
            [&](size_t node) { take(node, chunk_); });
    return taken;
  }

  const CpuLayout& layout_;
  const CpuSet& candidates_;
  size_t count_;
  size_t chunk_;
  Effort& effort_;
  std::vector<size_t> order_;
  std::vector<size_t> free_;  // By NUMA node.
};

}  // namespace

CpuSet DistributeCpus(const CpuLayout& layout, const CpuSet& candidates, size_t count, size_t chunk, Effort& effort) {
  if (count == 0 || count % chunk != 0) return PackCpus(layout, candidates, count, false);
  return Distributor(layout, candidates, count, chunk, effort).Distribute();
}

}  // namespace estimator
