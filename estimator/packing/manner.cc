#include "estimator/packing/manner.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

namespace estimator {
namespace {

constexpr int64_t kWeightOfDevices = 100;

bool HasDevices(const NodeModel& model) {
  return std::ranges::any_of(model.resources,
                             [](const NodeResource& one) { return kube::IsExtended(one.name) && one.allocatable > 0; });
}

Share ShareOn(const Ground& ground, size_t pool, size_t item) {
  return ShareOf(*ground.FirstSiteOf(pool).model, ground.FittingOn(pool, item).demand);
}

// By item, the fewest nodes that it and the items that share its host port or its rules need between them.
std::vector<int64_t> WidthsOf(const Board& board) {
  const Rules& all = board.rules();
  const std::span<const Item> items = board.ground().items();
  std::vector<int64_t> by_counter(all.counters().size());
  std::map<int64_t, int64_t> by_port;
  const auto pods_of = [&](size_t item) { return std::max<int64_t>(items[item].workload.wanted, 1); };
  for (size_t i = 0; i < items.size(); ++i) {
    for (const size_t counter : all.Of(i).raises) by_counter[counter] += pods_of(i);
    for (const kube::HostPort& port : items[i].pod().host_ports) by_port[port.port] += pods_of(i);
  }
  std::vector<int64_t> widths(items.size(), 1);
  for (size_t i = 0; i < items.size(); ++i) {
    const ItemRules& rules = all.Of(i);
    const auto widen = [&](size_t counter, int64_t on_each) {
      if (rules.Raises(counter) && !all.counters()[counter].wide_key)
        widths[i] = std::max(widths[i], (by_counter[counter] + on_each - 1) / on_each);
    };
    for (const size_t counter : rules.needs_none) widen(counter, 1);
    for (const SpreadLimit& limit : rules.spread) widen(limit.counter, limit.max_skew);
    for (const kube::HostPort& port : items[i].pod().host_ports) widths[i] = std::max(widths[i], by_port[port.port]);
  }
  return widths;
}

}  // namespace

void Bill::Add(const Site& kind, int64_t count) {
  if (kind.price) {
    cost = std::round((cost + (*kind.price * static_cast<double>(count))) * 1e6) / 1e6;
  } else {
    unpriced += count * (HasDevices(*kind.model) ? kWeightOfDevices : 1);
  }
  nodes += count;
  millicores += count * 1000 * std::ssize(kind.model->snapshot.machine->Cpus());
}

std::vector<size_t> KindsFor(const Board& board, const Manner& manner, size_t item) {
  const Ground& ground = board.ground();
  std::vector<size_t> kinds = ground.kinds();
  std::erase_if(kinds, [&](size_t kind) {
    const size_t pool = ground.PoolOf(kind);
    return !ground.MayUse(pool, item) || !board.Blank(kind).free.Covers(ground.FittingOn(pool, item).needed);
  });
  if (kinds.size() < 2) return kinds;
  std::vector<std::tuple<bool, double, double, size_t>> ranked;
  for (const size_t kind : kinds) {
    Bill one;
    one.Add(ground.sites()[kind], 1);
    const double share = ShareOn(ground, ground.PoolOf(kind), item).largest;
    ranked.emplace_back(kind != manner.favourite, static_cast<double>(one.unpriced) * share, one.cost * share, kind);
  }
  std::ranges::sort(ranked);
  std::ranges::transform(ranked, kinds.begin(), [](const auto& one) { return std::get<size_t>(one); });
  return kinds;
}

Share UsualShare(const Board& board, const Manner& manner, size_t item) {
  const Ground& ground = board.ground();
  if (const std::vector<size_t> kinds = KindsFor(board, manner, item); !kinds.empty())
    return ShareOn(ground, ground.PoolOf(kinds.front()), item);
  for (size_t pool = 0; pool < ground.pools().size(); ++pool) {
    if (ground.MayUse(pool, item)) return ShareOn(ground, pool, item);
  }
  return {};
}

std::vector<size_t> OrderOfItems(const Board& board, const Manner& manner) {
  const std::span<const Item> items = board.ground().items();
  // The least comes first.
  struct Rank {
    size_t kinds = 0;  // An item that few kinds take opens nodes that the others can share.
    int64_t width = 0;
    bool is_free = false;  // Of rules about other pods.
    double size = 0;
  };
  std::vector<Rank> ranks(items.size());
  double nodes = 0;
  Share share;
  for (size_t i = 0; i < items.size(); ++i) {
    if (i > 0 && items[i].shape == items[i - 1].shape) {
      ranks[i].kinds = ranks[i - 1].kinds;
    } else {
      const std::vector<size_t> kinds = KindsFor(board, manner, i);
      const bool takes_favourite = !kinds.empty() && kinds.front() == manner.favourite;
      ranks[i].kinds = takes_favourite ? SIZE_MAX : kinds.size();
      share = UsualShare(board, manner, i);
    }
    ranks[i].size = manner.order == Order::kByLargestShare ? -share.largest : -share.sum;
    nodes += share.largest * static_cast<double>(items[i].workload.wanted);
  }
  const std::vector<int64_t> widths = WidthsOf(board);
  for (size_t i = 0; i < items.size(); ++i) {
    const bool by_rules = manner.order == Order::kRulesFirst;
    const bool is_wide = widths[i] > 1 && (by_rules || static_cast<double>(widths[i]) > nodes / 4);
    ranks[i].width = is_wide ? -widths[i] : 0;
    ranks[i].is_free = by_rules && !board.rules().Of(i).IsFollower();
    // Filling evenly leaves no node empty for long, and a family may need one.
    if (manner.evenly && board.rules().Of(i).IsFollower()) ranks[i].width = INT64_MIN;
  }
  std::vector<size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](size_t i) { return std::tie(ranks[i].kinds, ranks[i].width, ranks[i].is_free, ranks[i].size); });
  return order;
}

}  // namespace estimator
