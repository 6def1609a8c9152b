#include "estimator/packing/bound.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "estimator/judge/affinity.h"
#include "estimator/judge/amount.h"
#include "estimator/judge/spread.h"
#include "estimator/packing/numa_amounts.h"

namespace estimator {
namespace {

// So many pods or containers that each want that amount of a resource.
struct SizeAndCount {
  int64_t size = 0;
  int64_t count = 0;

  auto operator<=>(const SizeAndCount&) const = default;
};

// One resource seen as bin packing: each thing must go whole into one bin, and every node has the same bins.
struct BinProblem {
  std::string resource;
  const char* things = "";  // What to call them.
  std::vector<SizeAndCount> sizes;
  std::vector<int64_t> bins;
};

// Keeps the bound if it is the highest so far. Its reason is written only then.
template <typename WriteReason>
void RaiseBound(Wide wanted, Wide on_each_node, const WriteReason& reason, Bound& bound) {
  if (on_each_node <= 0) return;
  const auto nodes = static_cast<int64_t>((wanted + on_each_node - 1) / on_each_node);
  if (nodes > bound.nodes) bound = {.nodes = nodes, .reason = reason()};
}

std::string SumText(const std::string& resource, Wide amount) {
  return kube::Rounded(resource, ToQuantity(resource, static_cast<int64_t>(std::min<Wide>(amount, INT64_MAX))));
}

// The sum of the sizes needs so many nodes.
void BoundBySum(const BinProblem& problem, Bound& bound) {
  Wide sum = 0;
  for (const SizeAndCount& entry : problem.sizes) sum += Wide{entry.size} * entry.count;
  Wide capacity = 0;
  for (const int64_t bin : problem.bins) capacity += bin;
  const auto reason = [&] {
    return fmt::format("{}: {} is wanted, and a node has {}", problem.resource, SumText(problem.resource, sum),
                       SumText(problem.resource, capacity));
  };
  RaiseBound(sum, capacity, reason, bound);
}

// A bin holds only so many things of each size and above.
void BoundByCount(BinProblem problem, Bound& bound) {
  std::ranges::sort(problem.sizes, std::greater());
  int64_t as_large = 0;
  for (const SizeAndCount& entry : problem.sizes) {
    as_large += entry.count;
    int64_t slots = 0;
    for (const int64_t bin : problem.bins) slots += bin / entry.size;
    const auto reason = [&] {
      return fmt::format("{}: {} {} want {} or more, and a node holds {}", problem.resource, as_large, problem.things,
                         SumText(problem.resource, entry.size), slots);
    };
    RaiseBound(as_large, slots, reason, bound);
  }
}

void BoundByBins(BinProblem problem, Bound& bound) {
  BoundBySum(problem, bound);
  BoundByCount(std::move(problem), bound);
}

// The node is one bin.
void BoundByNode(const NodeModel& model, const NodeState& empty, std::span<const Load> loads, Bound& bound) {
  for (size_t r = 0; r < model.resources.size(); ++r) {
    const NodeResource& resource = model.resources[r];
    if (!resource.known) continue;
    BinProblem problem{.resource = resource.name, .things = "pods"};
    problem.bins.push_back(resource.allocatable - empty.requested[r]);
    for (const Load& load : loads) {
      const int64_t request = load.fitting->demand.requests[r];
      if (request > 0) problem.sizes.push_back({.size = request, .count = load.count});
    }
    BoundByBins(std::move(problem), bound);
  }
}

// Each NUMA node is a bin, for what must be aligned to one.
void BoundByNuma(const Managers& managers, const FreeResources& free, std::span<const Load> loads, Bound& bound) {
  std::vector<BinProblem> by_column(ColumnCount(managers));
  by_column[kCpuColumn].resource = kube::kCpu;
  for (size_t type = 0; type < managers.memory_types.size(); ++type)
    by_column[MemoryColumn(type)].resource = managers.memory_types[type];
  for (size_t resource = 0; resource < managers.device_resources.size(); ++resource)
    by_column[DeviceColumn(managers, resource)].resource = managers.device_resources[resource].name;

  // Rows count whole CPUs, and reasons are written from millicores.
  const auto amount_in = [](const NumaAmounts& row, size_t column) {
    return column == kCpuColumn ? row[column] * 1000 : row[column];
  };
  for (const Load& load : loads) {
    for (const NumaAmounts& part : AlignedParts(managers, load.fitting->demand.of_managers)) {
      for (size_t column = 0; column < part.size(); ++column) {
        if (part[column] > 0) by_column[column].sizes.push_back({.size = amount_in(part, column), .count = load.count});
      }
    }
  }
  const std::vector<NumaAmounts> free_rows = FreeByNuma(managers, free);
  for (size_t column = 0; column < by_column.size(); ++column) {
    BinProblem& problem = by_column[column];
    problem.things = managers.pod_scope ? "pods aligned to a NUMA node" : "containers aligned to a NUMA node";
    for (const NumaAmounts& row : free_rows) problem.bins.push_back(amount_in(row, column));
    BoundByBins(std::move(problem), bound);
  }
}

// Until there are minDomains nodes, none may have more than the skew.
void BoundBySpread(const Load& load, Bound& bound) {
  const kube::Pod& pod = *load.fitting->pod;
  for (const kube::SpreadRule& rule : pod.constraints->spread) {
    if (rule.topology_key != kube::kHostnameLabel || !Counts(rule, pod, pod)) continue;
    const auto reason = [&] {
      return fmt::format("{} must be spread over nodes, with minDomains {}", pod.FullName(), rule.min_domains);
    };
    RaiseBound(std::min<Wide>(load.count, Wide{rule.min_domains} * rule.max_skew), rule.max_skew, reason, bound);
  }
}

}  // namespace

Bound BoundByRules(std::span<const Load> loads) {
  Bound bound;
  std::map<kube::HostPort, int64_t> by_port;
  std::map<kube::PodTerm, int64_t> by_term;
  for (const Load& load : loads) {
    const kube::Pod& pod = *load.fitting->pod;
    for (const kube::HostPort& port : std::set(pod.host_ports.begin(), pod.host_ports.end()))
      by_port[port] += load.count;
    for (const kube::PodTerm& term : std::set(pod.anti_affinity.begin(), pod.anti_affinity.end())) {
      if (term.topology_key == kube::kHostnameLabel && Selects(term, pod) == Answer::kYes) by_term[term] += load.count;
    }
    BoundBySpread(load, bound);
  }
  for (const auto& entry : by_port) {
    const auto reason = [&] { return fmt::format("{} pods want the host port {}", entry.second, entry.first.port); };
    RaiseBound(entry.second, 1, reason, bound);
  }
  for (const auto& entry : by_term) {
    const auto reason = [&] { return fmt::format("{} pods may not share a node", entry.second); };
    RaiseBound(entry.second, 1, reason, bound);
  }
  return bound;
}

Bound LowerBound(const NodeModel& model, const NodeState& empty, std::span<const Load> loads) {
  Bound bound;
  if (!loads.empty()) bound = {.nodes = 1, .reason = "a pod needs a node"};
  BoundByNode(model, empty, loads, bound);
  BoundByNuma(model.managers, empty.free, loads, bound);
  Bound by_rules = BoundByRules(loads);
  return by_rules.nodes > bound.nodes ? by_rules : bound;
}

}  // namespace estimator
