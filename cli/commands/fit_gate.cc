#include "cli/commands/fit_gate.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "cli/question.h"

namespace cli {
namespace {

constexpr const char* kNotEvaluated = "something in the input was not evaluated";

// Empty if the pod is all that is required.
std::string UnmetText(const Gate& gate, const estimator::Workload& workload, const std::string& node,
                      const estimator::Shortcomings& found) {
  const std::string unmet = gate.requirements.FirstUnmetBy(found);
  if (unmet.empty()) return "";
  return fmt::format("--require {0} is not met: {1} would not be {0} on {2}, because {3}", unmet, workload.Title(),
                     node, unmet == "pinned" ? found.not_pinned : found.not_aligned);
}

// Empty unless the API server would refuse its pods.
std::string RefusalText(const estimator::Workload& workload) {
  return workload.Allows(*workload.pod) ? "" : fmt::format("{} breaks a LimitRange of the input", workload.Title());
}

struct Findings {
  estimator::Conclusion conclusion;
  std::string doubt;  // The first thing that --strict does not let pass.
  std::string unmet;  // The first that --require does not.

  void NoteDoubt(std::string text) {
    if (doubt.empty()) doubt = std::move(text);
  }
};

GateResult Conclude(const Gate& gate, const Findings& found) {
  if (gate.strict && !found.doubt.empty()) return {kExitFailed, "--strict is not met: " + found.doubt};
  if (found.conclusion == estimator::Conclusion::kFits && !found.unmet.empty()) return {kExitDoesNotFit, found.unmet};
  return {ExitStatusOf(found.conclusion)};
}

GateResult CheckOne(const Gate& gate, const estimator::FitAnswer& answer) {
  const std::string& node = answer.model->name();
  Findings found{answer.conclusion()};
  if (!answer.IsFullyEvaluated()) found.NoteDoubt(kNotEvaluated);
  for (const estimator::Caveat& caveat : answer.caveats)
    found.NoteDoubt(fmt::format("the answer for {} has a caveat: {}", node, caveat.text));
  for (const estimator::WorkloadFit& fit : answer.workloads) {
    found.NoteDoubt(RefusalText(fit.workload));
    if (found.unmet.empty()) found.unmet = UnmetText(gate, fit.workload, node, fit.shortcomings);
  }
  return Conclude(gate, found);
}

}  // namespace

GateResult Check(const Gate& gate, std::span<const estimator::FitAnswer> answers) {
  std::vector<GateResult> results;
  results.reserve(answers.size());
  for (const estimator::FitAnswer& answer : answers) results.push_back(CheckOne(gate, answer));
  // A pass on any node is a pass, and a doubt about any comes before a refusal.
  return std::ranges::min(results, {}, [](const GateResult& result) {
    return std::tuple(result.exit_status != kExitDone, result.exit_status != kExitFailed, result.complaint.empty());
  });
}

GateResult Check(const Gate& gate, const fleet::ClusterFit& fit) {
  Findings found{fit.conclusion()};
  if (!fit.IsFullyEvaluated()) found.NoteDoubt(kNotEvaluated);
  if (fit.HasCaveats()) found.NoteDoubt("the answer has a caveat, or a node is unknown");
  for (size_t i = 0; i < fit.input.workloads.size(); ++i) {
    const estimator::Workload& workload = fit.input.workloads[i];
    found.NoteDoubt(RefusalText(workload));
    for (const auto& [node, shortcomings] : fit.placement.workloads[i].shortcomings) {
      if (found.unmet.empty()) found.unmet = UnmetText(gate, workload, fit.nodes[node].name, shortcomings);
    }
  }
  return Conclude(gate, found);
}

}  // namespace cli
