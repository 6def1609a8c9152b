// Clusters of TestNodes.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "cnr/report_json.h"
#include "fleet/fit/cluster_fit.h"
#include "reporters/composer.h"
#include "tests/unit/support/nodes.h"

// As a running agent publishes it.
inline Json CnrOf(const snapshot::Snapshot& node) {
  const auto built_in = reporters::BuiltIn();
  cnr::Report report = reporters::Composer({built_in.begin(), built_in.end()}).Compose(node);
  report.conditions["AgentReady"] = {.status = "True"};
  return cnr::ToJson(report, node.node_name);
}

inline TestNode Named(const std::string& name, TestNode node, const StringMap& labels = {}) {
  node.spec.name = name;
  node.spec.labels = labels;
  return node;
}

inline fleet::Fleet FleetOf(const std::vector<TestNode>& nodes,
                            std::optional<estimator::NamespaceLabels> namespaces = std::nullopt) {
  std::vector<fleet::Fleet::Loader> loaders;
  loaders.reserve(nodes.size());
  for (const TestNode& node : nodes)
    loaders.emplace_back([node] { return fleet::NodeRecord{.name = node.spec.name, .snapshot = node.Description()}; });
  return fleet::Fleet(std::move(loaders), std::move(namespaces));
}

inline fleet::ClusterFit FitOnAll(const fleet::Fleet& nodes, const std::string& manifests,
                                  fleet::ClusterFitOptions options = {}) {
  options.keep_answers = true;
  options.budgets = [](const std::string&) { return std::vector<kube::Budget>(); };
  return FitOnCluster(nodes, estimator::ReadWorkloads(manifests), options);
}

// "a=2 b=1"
inline std::string Places(const fleet::ClusterFit& fit, size_t workload = 0) {
  std::vector<std::string> parts;
  for (const auto& [node, replicas] : fit.placement.workloads[workload].replicas)
    parts.push_back(fmt::format("{}={}", fit.nodes[node].name, replicas));
  return fmt::to_string(fmt::join(parts, " "));
}
