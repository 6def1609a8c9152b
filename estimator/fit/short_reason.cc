#include "estimator/fit/short_reason.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <vector>

namespace estimator {
namespace {

constexpr const char* kNoNumaNodeWith = "node(s) have no NUMA node with ";

std::string FreeCpusText(std::string_view amount) {
  return fmt::format("{} free CPU{}", amount, amount == "1" ? "" : "s");
}

// "6 free CPUs", "8Gi of free memory", "2 free example.com/gpu"
std::string FreeAmountText(const NumaRow& row) {
  const std::string amount = AmountText(row.resource, row.wanted);
  if (row.resource == kube::kCpu) return FreeCpusText(amount);
  return fmt::format("{} {}free {}", amount, kube::IsMeasuredInBytes(row.resource) ? "of " : "", row.resource);
}

std::string AllAmountsText(const std::vector<NumaRow>& table) {
  std::vector<std::string> amounts;
  for (const NumaRow& row : table) {
    if (row.wanted > 0) amounts.push_back(FreeAmountText(row));
  }
  return fmt::to_string(fmt::join(amounts, " and "));
}

// Whether an empty NUMA node could hold it. If so, `restricted` insists on one, as `single-numa-node` always does.
bool FitsAnEmptyNumaNode(const Managers& managers, const NumaRow& row) {
  if (row.resource == kube::kCpu) {
    return std::ranges::any_of(managers.installed_cpus,
                               [&](const Supply& cpus) { return 1000 * cpus.amount >= row.wanted; });
  }
  for (size_t type = 0; type < managers.memory_types.size(); ++type) {
    if (managers.memory_types[type] == row.resource)
      return std::ranges::max(managers.allocatable_memory[type]) >= row.wanted;
  }
  std::vector<int64_t> devices(managers.nodes());
  for (const DeviceGroup& group : managers.device_groups) {
    if (managers.device_resources[group.resource].name != row.resource) continue;
    for (const size_t node : NodesIn(group.nodes)) devices[node] += group.total;
  }
  return std::ranges::max(devices) >= row.wanted;
}

std::string MisalignmentReason(const Managers& managers, const std::vector<NumaRow>& table) {
  const auto needs_one = [&](const NumaRow& row) {
    return managers.topology.policy == Policy::kSingleNumaNode || FitsAnEmptyNumaNode(managers, row);
  };
  for (const NumaRow& row : table) {
    if (row.wanted > std::ranges::max(row.free) && needs_one(row)) return kNoNumaNodeWith + FreeAmountText(row);
  }
  if (std::ranges::all_of(table, needs_one)) return "node(s) have no NUMA node that can give " + AllAmountsText(table);
  return fmt::format("node(s) cannot give {} from the same, fewest NUMA nodes", AllAmountsText(table));
}

}  // namespace

std::string NoNumaNodeWithCpus(int64_t cpus) { return kNoNumaNodeWith + FreeCpusText(std::to_string(cpus)); }

std::string ShortReason(const NodeModel& model, const Verdict& verdict, const std::vector<NumaRow>& table) {
  if (!verdict.obstacles.empty()) return verdict.obstacles.front().message;
  if (verdict.undecided) return "node(s) have too many NUMA nodes to search";
  if (!verdict.rejection) return verdict.preempts ? "node(s) would have to evict other pods" : "";
  const std::string& reason = verdict.rejection->reason;
  if (reason == kSmtAlignmentError) return "node(s) give only whole cores, and cannot make the pod's CPUs of them";
  if (verdict.admission.rejection) {
    if (reason == kTopologyAffinityError && !table.empty()) return MisalignmentReason(model.managers, table);
    for (const NumaRow& row : table) {
      if (row.wanted > std::reduce(row.free.begin(), row.free.end()))
        return fmt::format("node(s) do not have {} to pin", FreeAmountText(row));
    }
  }
  return "node(s) would reject the pod with " + reason;
}

}  // namespace estimator
