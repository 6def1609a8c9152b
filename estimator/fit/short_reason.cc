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
  // Never rounded, since a node may well have the rounded amount.
  const std::string amount = ToQuantity(row.resource, row.wanted).ToString();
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

std::string MisalignmentReason(const Managers& managers, const std::vector<NumaRow>& table) {
  // If an empty NUMA node could hold it, `restricted` insists on one, as `single-numa-node` always does.
  const auto needs_one = [&](const NumaRow& row) {
    return managers.topology.policy == Policy::kSingleNumaNode || WidthOf(managers, row.resource, row.wanted) == 1;
  };
  for (const NumaRow& row : table) {
    if (row.wanted > std::ranges::max(row.free) && needs_one(row)) return kNoNumaNodeWith + FreeAmountText(row);
  }
  if (std::ranges::all_of(table, needs_one)) return "node(s) have no NUMA node that can give " + AllAmountsText(table);
  if (const std::vector<RequestWidth> widths = WidthsOf(managers, table); WidthsDisagree(managers, widths))
    return "node(s) refuse resources that need different numbers of NUMA nodes: " + WidthsText(widths);
  return fmt::format("node(s) have no smallest set of NUMA nodes with {}", AllAmountsText(table));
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
    // Memory cannot span a NUMA node that holds another pod's alone, and the kubelet has no reason of its own for that.
    for (const NumaRow& row : table) {
      if (kube::IsMeasuredInBytes(row.resource) && row.wanted > std::ranges::max(row.free))
        return kNoNumaNodeWith + FreeAmountText(row);
    }
  }
  return "node(s) would reject the pod with " + reason;
}

}  // namespace estimator
