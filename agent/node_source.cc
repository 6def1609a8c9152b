#include "agent/node_source.h"

#include "agent/fetch.h"
#include "agent/observe_once.h"
#include "agent/socket_client.h"
#include "kube/format/yaml.h"
#include "topology/error.h"

namespace agent {
namespace {

void AddFile(const Path& file, std::vector<SourcedNode>& nodes) {
  const std::string text = ReadFile(file);
  nodes.push_back(
      {WithContext(file.string(), [&] { return estimator::ReadSnapshot(kube::ParseDocument(text).View()); }),
       [](const std::string& name_space) { return FetchBudgets(nullptr, name_space); }});
}

}  // namespace

SourcedNode ThisNode(const Flags& flags) {
  const Settings settings = SettingsFrom(flags);
  if (const auto socket = FindAgent(settings.socket)) {
    return {estimator::ReadSnapshot(AskAgent(*socket, "/v1/snapshot").View()),
            [path = *socket](const std::string& name_space) {
              return kube::ReadBudgets(AskAgent(path, "/v1/budgets?namespace=" + kube::UrlEscape(name_space)).View());
            }};
  }
  estimator::NodeDescription description = estimator::Describe(*ObserveOnce(settings));
  std::shared_ptr<const kube::Cluster> cluster;
  if (!description.cnr_known && description.snapshot.node) {
    cluster = std::make_shared<const kube::Cluster>(kube::FindCluster(settings.kubeconfig).value());
    try {
      estimator::AddCnr(FetchCnr(cluster.get(), description.snapshot.node_name).View(), description);
    } catch (const std::runtime_error& error) {
      description.assumptions.push_back(
          fmt::format("the CNR's taints and reclaimed resources are unknown: {}", error.what()));
    }
  }
  return {std::move(description),
          [cluster](const std::string& name_space) { return FetchBudgets(cluster.get(), name_space); }};
}

std::vector<SourcedNode> NodesFor(const Flags& flags) {
  if (flags.templates.empty()) return {ThisNode(flags)};
  std::vector<SourcedNode> nodes;
  for (const Path path : flags.templates) {
    if (std::error_code ignored; !is_directory(path, ignored)) {
      AddFile(path, nodes);
      continue;
    }
    const size_t before = nodes.size();
    for (const Path name : ListFolder(path)) {
      const bool ours = name.extension() == ".json" || name.extension() == ".yaml" || name.extension() == ".yml";
      if (ours && !name.native().starts_with('.')) AddFile(path / name, nodes);
    }
    if (nodes.size() == before) Fail("{} holds no .json, .yaml or .yml file", path.string());
  }
  return nodes;
}

}  // namespace agent
