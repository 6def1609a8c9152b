// Why a workload does not fit, in words that the log and the command line share.
#pragma once

#include <string>
#include <vector>

#include "estimator/fit/fit.h"

namespace estimator {

// "cpu by 9 on NUMA 0, held by default/db (3)" for each shortage.
std::vector<std::string> ShortageLines(const Explanation& explanation);

// "app: cpu 32, memory 8Gi" for each container that the suggestion changes.
std::vector<std::string> SuggestionLines(const kube::Pod& pod, const std::optional<kube::Pod>& suggestion);

// All of the above in one line, for the log.
std::string ExplanationLine(const WorkloadFit& fit);

}  // namespace estimator
