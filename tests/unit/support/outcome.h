#pragma once

#include "estimator/node/kubelet_model.h"
#include "tests/unit/support/nodes.h"

namespace estimator {

// The kubelet's reason, or for each container its CPUs and, after an @, its memory nodes.
template <typename Node>
std::string Outcome(const Node& node, const TestPod& pod) {
  const FitAnswer answer = AnswerOn(node, pod.Manifest());
  const Verdict& verdict = answer.workloads.front().verdict;
  if (verdict.rejection) return verdict.rejection->reason;
  std::vector<std::string> parts;
  parts.reserve(verdict.admission.containers.size());
  for (const ContainerAllocation& grant : verdict.admission.containers) {
    parts.push_back(fmt::format("{}{}{}", grant.cpus.empty() ? "shared" : grant.cpus.ToString(),
                                grant.memory == 0 ? "" : "@",
                                fmt::join(IdsOf(answer.model->managers, grant.memory), ",")));
  }
  return fmt::to_string(fmt::join(parts, " "));
}

// The node, with a kubelet of that version.
inline snapshot::Snapshot Running(const std::string& version, const TestNode& node) {
  snapshot::Snapshot description = node.Description();
  description.node->kubelet_version = version;
  return description;
}

}  // namespace estimator
