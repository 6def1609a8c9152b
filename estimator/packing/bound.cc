#include "estimator/packing/bound.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "estimator/judge/affinity.h"

namespace estimator {
namespace {

__extension__ using Wide = __int128;
using Sizes = std::vector<std::pair<int64_t, int64_t>>;  // Each with its count.

class Prover {
 public:
  void Offer(Wide things, Wide on_each_node, const auto& reason) {
    if (on_each_node <= 0) return;
    const auto nodes = static_cast<int64_t>((things + on_each_node - 1) / on_each_node);
    if (nodes > best.nodes) best = {nodes, reason()};
  }

  // Two arguments: the sizes' sum needs so many nodes, and a bin holds only so many of each size and above.
  void OfferSizes(Sizes sizes, const std::vector<int64_t>& bins, const std::string& resource, const char* parts) {
    std::ranges::sort(sizes, std::greater());
    const auto text = [&](Wide amount) {
      return kube::Rounded(resource, ToQuantity(resource, static_cast<int64_t>(std::min<Wide>(amount, INT64_MAX))));
    };
    Wide sum = 0;
    Wide capacity = 0;
    for (const auto& [size, count] : sizes) sum += Wide{size} * count;
    for (const int64_t bin : bins) capacity += bin;
    Offer(sum, capacity,
          [&] { return fmt::format("{}: {} is wanted, and a node has {}", resource, text(sum), text(capacity)); });
    int64_t as_large = 0;
    for (const auto& entry : sizes) {
      as_large += entry.second;
      int64_t slots = 0;
      for (const int64_t bin : bins) slots += bin / entry.first;
      Offer(as_large, slots, [&] {
        return fmt::format("{}: {} {} want {} or more, and a node holds {}", resource, as_large, parts,
                           text(entry.first), slots);
      });
    }
  }

  Bound best;
};

void BoundByNode(const NodeModel& model, const NodeState& empty, std::span<const Item> items,
                 std::span<const int64_t> counts, Prover& prover) {
  for (size_t r = 0; r < model.resources.size(); ++r) {
    Sizes sizes;
    for (size_t i = 0; i < items.size(); ++i) {
      if (counts[i] > 0 && items[i].demand.requests[r] > 0) sizes.emplace_back(items[i].demand.requests[r], counts[i]);
    }
    const NodeResource& resource = model.resources[r];
    if (resource.known) prover.OfferSizes(sizes, {resource.allocatable - empty.requested[r]}, resource.name, "pods");
  }
}

void BoundByNuma(const Managers& managers, const FreeResources& stock, std::span<const Item> items,
                 std::span<const int64_t> counts, Prover& prover) {
  std::vector<std::string> names = {kube::kCpu};
  names.insert(names.end(), managers.memory_types.begin(), managers.memory_types.end());
  for (const DeviceResource& resource : managers.device_resources) names.push_back(resource.name);
  const auto unit = [](size_t column) { return column == 0 ? 1000 : 1; };
  std::vector<Sizes> sizes(names.size());
  for (size_t i = 0; i < items.size(); ++i) {
    for (const NumaAmounts& part : AlignedParts(managers, items[i].demand.ask)) {
      for (size_t c = 0; c < part.size(); ++c) {
        if (counts[i] > 0 && part[c] > 0) sizes[c].emplace_back(part[c] * unit(c), counts[i]);
      }
    }
  }
  const std::vector<NumaAmounts> free = FreeByNuma(managers, stock);
  for (size_t c = 0; c < names.size(); ++c) {
    std::vector<int64_t> bins(free.size());
    std::ranges::transform(free, bins.begin(), [&](const NumaAmounts& row) { return row[c] * unit(c); });
    prover.OfferSizes(sizes[c], bins, names[c],
                      managers.pod_scope ? "pods aligned to a NUMA node" : "containers aligned to a NUMA node");
  }
}

// Pods of which no two can share a node.
void BoundByExclusion(std::span<const Item> items, std::span<const int64_t> counts, Prover& prover) {
  std::map<kube::HostPort, int64_t> by_port;
  std::map<kube::PodTerm, int64_t> by_term;
  for (size_t i = 0; i < items.size(); ++i) {
    const kube::Pod& pod = *items[i].workload.pod;
    for (const kube::HostPort& port : std::set(pod.host_ports.begin(), pod.host_ports.end()))
      by_port[port] += counts[i];
    for (const kube::PodTerm& term : std::set(pod.anti_affinity.begin(), pod.anti_affinity.end())) {
      if (term.topology_key == kube::kHostnameLabel && Selects(term, pod) == Answer::kYes) by_term[term] += counts[i];
    }
  }
  for (const auto& entry : by_port)
    prover.Offer(entry.second, 1,
                 [&] { return fmt::format("{} pods want the host port {}", entry.second, entry.first.port); });
  for (const auto& entry : by_term)
    prover.Offer(entry.second, 1, [&] { return fmt::format("{} pods may not share a node", entry.second); });
}

}  // namespace

Bound LowerBound(const NodeModel& model, const NodeState& empty, std::span<const Item> items,
                 std::span<const int64_t> counts) {
  Prover prover;
  if (std::ranges::any_of(counts, std::identity())) prover.best = {1, "a pod needs a node"};
  BoundByNode(model, empty, items, counts, prover);
  BoundByNuma(model.managers, empty.stock, items, counts, prover);
  BoundByExclusion(items, counts, prover);
  return prover.best;
}

}  // namespace estimator
