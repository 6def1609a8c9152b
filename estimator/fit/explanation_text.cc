#include "estimator/fit/explanation_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace estimator {
namespace {

using Lines = std::vector<std::string>;

constexpr size_t kHoldersShown = 3;

}  // namespace

std::string AmountText(const std::string& resource, int64_t amount) {
  return kube::Rounded(resource, ToQuantity(resource, amount));
}

Lines ShortageLines(const Explanation& explanation) {
  Lines lines;
  for (const Shortage& shortage : explanation.shortages) {
    Lines holders;
    for (size_t i = 0; i < std::min(shortage.holders.size(), kHoldersShown); ++i) {
      holders.push_back(
          fmt::format("{} ({})", shortage.holders[i].pod, AmountText(shortage.resource, shortage.holders[i].amount)));
    }
    if (const size_t more = shortage.holders.size() + shortage.more_holders - holders.size(); more > 0)
      holders.push_back(fmt::format("{} more", more));
    lines.push_back(fmt::format("{} by {} on {}{}{}", shortage.resource,
                                AmountText(shortage.resource, shortage.wanted - shortage.free),
                                shortage.numa_node ? fmt::format("NUMA {}", *shortage.numa_node) : "the node",
                                holders.empty() ? "" : ", held by ", Join(holders, ", ")));
  }
  return lines;
}

Lines NearestLines(const WorkloadFit& fit) {
  if (!fit.nearest) return {};
  Lines lines;
  for (size_t i = 0; i < fit.nearest->containers.size(); ++i) {
    const kube::Container& changed = fit.nearest->containers[i];
    if (changed != fit.workload.pod->containers[i])
      lines.push_back(changed.name + ": " + kube::AmountsText(changed.resources.requests));
  }
  if (fit.nearest->pod_resources != fit.workload.pod->pod_resources)
    lines.push_back("the pod: " + kube::AmountsText(fit.nearest->pod_resources->requests));
  return lines;
}

std::string ExplanationLine(const WorkloadFit& fit) {
  Lines parts;
  if (fit.verdict.rejection) parts.push_back(fit.verdict.rejection->message);
  if (fit.explanation) {
    for (const std::string& shortage : ShortageLines(*fit.explanation)) parts.push_back("short of " + shortage);
    parts.insert(parts.end(), fit.explanation->notes.begin(), fit.explanation->notes.end());
  }
  if (fit.nearest) parts.push_back("it would fit as " + Join(NearestLines(fit), " and "));
  return Join(parts, "; ");
}

}  // namespace estimator
