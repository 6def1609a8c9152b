#include "estimator/fit/explanation_text.h"

#include <fmt/format.h>

#include <algorithm>

namespace estimator {
namespace {

using Lines = std::vector<std::string>;

constexpr size_t kHoldersShown = 3;

std::string ShortageLine(const Shortage& shortage) {
  const std::string place = shortage.numa_node ? fmt::format("NUMA {}", *shortage.numa_node) : "the node";
  std::string line = fmt::format("{} by {} on {}", shortage.resource,
                                 AmountText(shortage.resource, shortage.wanted - shortage.free), place);
  const size_t shown = std::min(shortage.holders.size(), kHoldersShown);
  const size_t more = shortage.holders.size() - shown + shortage.more_holders;
  Lines holders;
  for (size_t i = 0; i < shown; ++i) {
    const HeldAmount& held = shortage.holders[i];
    holders.push_back(fmt::format("{} ({})", held.pod, AmountText(shortage.resource, held.amount)));
  }
  if (more > 0)
    holders.push_back(shown > 0 ? fmt::format("{} more", more)
                                : fmt::format("{} pod{} of other namespaces", more, more == 1 ? "" : "s"));
  if (!holders.empty()) line += fmt::format(", held by {}", fmt::join(holders, ", "));
  return line;
}

}  // namespace

Lines ShortageLines(const Explanation& explanation) {
  Lines lines;
  lines.reserve(explanation.shortages.size());
  for (const Shortage& shortage : explanation.shortages) lines.push_back(ShortageLine(shortage));
  return lines;
}

Lines SuggestionLines(const kube::Pod& pod, const std::optional<kube::Pod>& suggestion) {
  if (!suggestion) return {};
  Lines lines;
  for (size_t i = 0; i < suggestion->containers.size(); ++i) {
    const kube::Container& changed = suggestion->containers[i];
    if (changed != pod.containers[i])
      lines.push_back(changed.name + ": " + kube::AmountsText(changed.resources.requests));
  }
  if (suggestion->pod_resources != pod.pod_resources)
    lines.push_back("the pod: " + kube::AmountsText(suggestion->pod_resources->requests));
  return lines;
}

std::string ExplanationLine(const WorkloadFit& fit) {
  Lines parts;
  if (fit.verdict.rejection) parts.push_back(fit.verdict.rejection->message);
  if (fit.explanation) {
    for (const std::string& shortage : ShortageLines(*fit.explanation)) parts.push_back("short of " + shortage);
    parts.insert(parts.end(), fit.explanation->notes.begin(), fit.explanation->notes.end());
  }
  if (const Lines sizes = SuggestionLines(*fit.workload.pod, fit.suggestion); !sizes.empty())
    parts.push_back(fmt::format("it would fit as {}", fmt::join(sizes, " and ")));
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace estimator
