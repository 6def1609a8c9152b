#include "cli/node_source.h"

#include <algorithm>

#include "base/error.h"
#include "base/format/yaml.h"
#include "base/text.h"
#include "cli/observe_once.h"
#include "cli/socket_client.h"
#include "cnr/report_json.h"
#include "estimator/node/preparation.h"
#include "estimator/templates/template_json.h"
#include "kube/client/blocking_client.h"
#include "kube/client/paths.h"
#include "snapshot/format/snapshot_json.h"
#include "sources/kubelet/kubelet_files.h"

namespace cli {
namespace {

SourcedNode ParseSavedNode(const std::string& text) {
  const Json json = ParseDocument(text);
  const auto no_budgets = [](const std::string& name_space) { return kube::FetchBudgets(nullptr, name_space); };
  if (json.Empty()) Fail({.cause = "is empty", .fix = "make one with `cnr-agent template` or `cnr-agent snapshot`"});
  const std::string kind = json["kind"].String();
  if (kind == "NodeSnapshot") return {snapshot::ReadSnapshot(json.View()), no_budgets};
  if (kind != "NodeTemplate")
    json["kind"].Reject("must be NodeTemplate or NodeSnapshot", "make one with `cnr-agent template`");
  const estimator::NodeTemplate node = estimator::ReadTemplate(json.View());
  return {Imagine(node), no_budgets, node};
}

[[noreturn]] void FailAsAnotherNode(const std::string& wanted, const std::string& here) {
  Fail({.cause = fmt::format("this machine is {}, and not {}", here, Excerpt(wanted, 253)),
        .fix = "to ask about another node of a cluster, add --cluster"});
}

// Without a kubelet, nothing would notice that the answer is about another machine than the one named.
SourcedNode ThisNodeForQuestion(const NodeFlags& flags) {
  SourcedNode node = ThisNode(flags);
  if (!flags.node_name.empty() && !FindAgent(SettingsFrom(flags).socket)) {
    const auto unnamed = agent::ToObserverSettings(SettingsFrom(NodeFlags{.config = flags.config}));
    const bool has_kubelet = unnamed.kubelet && sources::AnyTraceOfKubelet(*unnamed.kubelet);
    if (!has_kubelet && flags.node_name != unnamed.node_name) FailAsAnotherNode(flags.node_name, unnamed.node_name);
  }
  node.is_live =
      std::ranges::all_of(node.description.sources, [](const auto& one) { return one.health.error.empty(); });
  return node;
}

}  // namespace

SourcedNode ThisNode(const NodeFlags& flags) {
  const agent::Settings settings = SettingsFrom(flags);
  if (const auto socket = FindAgent(settings.socket)) {
    snapshot::Snapshot description = snapshot::ReadSnapshot(AskAgent(*socket, "/v1/snapshot").View());
    if (!flags.node_name.empty() && flags.node_name != description.node_name)
      FailAsAnotherNode(flags.node_name, description.node_name);
    return {std::move(description), [path = *socket](const std::string& name_space) {
              return kube::ReadBudgets(AskAgent(path, "/v1/budgets?namespace=" + kube::UrlEscape(name_space)).View());
            }};
  }
  snapshot::Snapshot description = estimator::PrepareForJudging(*ObserveOnce(settings));
  std::shared_ptr<const kube::Cluster> cluster;
  if (!description.cnr && description.node) {
    cluster = std::make_shared<const kube::Cluster>(kube::FindCluster(settings.kubeconfig).value());
    try {
      estimator::AddCnr(kube::BlockingClient(cluster.get()).Find(cnr::kResource, description.node_name).View(),
                        description);
    } catch (const std::runtime_error& error) {
      description.assumptions.push_back(
          fmt::format("the CNR's taints and reclaimed resources are unknown: {}", error.what()));
    }
  }
  return {std::move(description),
          [cluster](const std::string& name_space) { return kube::FetchBudgets(cluster.get(), name_space); }};
}

std::vector<SourcedNode> NodesFor(const QuestionFlags& flags) {
  if (flags.templates.empty()) return {ThisNodeForQuestion(flags.node)};
  std::vector<SourcedNode> nodes;
  for (const Path path : flags.templates) {
    for (const Path& file : ManifestFilesAt(path)) nodes.push_back(ReadWith(file, ParseSavedNode));
  }
  return nodes;
}

}  // namespace cli
