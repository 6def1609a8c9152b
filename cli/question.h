// What `fit` and `estimate` are both told: which workloads, and on which nodes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"
#include "cli/settings_flags.h"
#include "estimator/judge/verdict.h"
#include "estimator/manifests/workloads.h"

namespace cli {

struct ClusterFlags;

// One that is empty was not given.
struct QuestionFlags {
  std::vector<std::string> files;
  bool recursive = false;
  std::string cpu;
  std::string memory;
  std::vector<std::string> resources;
  std::optional<int64_t> replicas;
  std::vector<std::string> templates;
  std::string output;
  NodeFlags node;

  bool ReadsStandardInput() const;
};

Flags WorkloadFlags(QuestionFlags& values, ClusterFlags& cluster);
Flag TemplateFlag(QuestionFlags& values, std::string help);
Flag AnswerFormatFlag(std::string& format);

// The workloads of -f, or the one pod of --cpu and --memory.
estimator::Input InputFrom(const QuestionFlags& flags, std::string_view default_namespace = "default");

// Whether -f, --cpu or their like was given.
bool GivesWorkloads(const QuestionFlags& flags);

int ExitStatusOf(estimator::Conclusion conclusion);

// Several templates or a folder get an answer for each node, however many that turns out to be.
bool AsksAboutSeveral(const QuestionFlags& flags);

}  // namespace cli
