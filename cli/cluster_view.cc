#include "cli/cluster_view.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "fleet/api/read_cluster.h"
#include "fleet/saved_fleet.h"

namespace cli {

Flag ClusterFlag(ClusterFlags& values, bool has_choice) {
  return {.names = "--cluster",
          .target = &values.cluster,
          .help = "Ask about every node of the cluster, and not about this one.",
          .heading = has_choice ? "Flags" : ""};
}

Flag ExistingFlag(ClusterFlags& values) {
  return {"--existing", "PATH", &values.existing,
          "Take the cluster's nodes from saved snapshots: a file, a List or a folder."};
}

Flag SelectorFlag(ClusterFlags& values) {
  return {"-l,--selector", "SELECTOR", &values.selector,
          "Look only at the cluster's nodes with these labels, such as pool=db."};
}

Flag ContextFlag(ClusterFlags& values) {
  return {"--context", "CONTEXT", &values.context, "Use this context of the kubeconfig, and not the current one."};
}

Flag NamespaceFlag(ClusterFlags& values, std::string help) {
  return {"-n,--namespace", "NAMESPACE", &values.name_space, std::move(help)};
}

Flags CredentialFlags(NodeFlags& values) {
  return {{"--kubeconfig", "FILE", &values.kubeconfig,
           "The cluster's credentials. The default is KUBECONFIG, else ~/.kube/config."},
          {.names = "--config",
           .value_name = "FILE",
           .target = &values.config,
           .help = "The agent's settings, for their kubeconfig",
           .heading = ""}};
}

Flag OnlyNodeFlag(NodeFlags& values) { return {"--node-name", "NODE", &values.node_name, "Look only at this node."}; }

void RequireNoClusterFlags(const ClusterFlags& flags) {
  if (!flags.selector.empty() || !flags.context.empty())
    Fail({.cause = "-l and --context are about a whole cluster", .fix = "add --cluster"});
}

ClusterView::ClusterView(ClusterFlags flags, const NodeFlags& node, bool input_is_taken) : flags_(std::move(flags)) {
  if (flags_.cluster && !flags_.existing.empty()) Fail("give either --cluster or --existing");
  selection_.labels = WithContext("-l", [&] { return kube::ParseSelector(flags_.selector); });
  selection_.node_name = node.node_name;
  if (!flags_.existing.empty()) {
    if (!flags_.context.empty()) Fail("give either --context or --existing");
    if (input_is_taken && std::ranges::count(flags_.existing, "-") > 0)
      Fail("only one of -f and --existing can read standard input");
    std::ranges::replace(flags_.existing, "-", "/dev/stdin");
    return;
  }
  Path kubeconfig = node.kubeconfig;
  if (kubeconfig.empty() && !node.config.empty()) kubeconfig = agent::LoadSettings(node.config).kubeconfig;
  const bool has_terminal = !input_is_taken && isatty(STDIN_FILENO) != 0;
  cluster_ = kube::FindClusterAsKubectl(kubeconfig,
                                        {.context = flags_.context, .is_person = true, .has_terminal = has_terminal});
  cluster_->fix_for_missing_right = "ask to be bound to the ClusterRole cnr-agent-reader, which the chart installs";
  client_.emplace(&*cluster_);
}

std::string ClusterView::Namespace() const {
  if (!flags_.name_space.empty()) return flags_.name_space;
  return cluster_ && !cluster_->name_space.empty() ? cluster_->name_space : "default";
}

kube::BlockingClient& ClusterView::client() {
  if (!client_) FailUnavailable("there is no cluster to ask");
  return *client_;
}

fleet::Fleet ClusterView::ReadFleet(bool only_selected, fleet::PodReading reading) {
  // Each node is loaded and dropped in turn. Its memory should serve the next, and not go back to the kernel.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
  mallopt(M_MXFAST, 20 * sizeof(size_t));  // The most that glibc takes.
  if (!client_) {
    Begin("Opening the snapshots");
    return WithContext("--existing",
                       [&] { return fleet::ReadSavedFleet({flags_.existing.begin(), flags_.existing.end()}); });
  }
  // Not before the first page, so that the line cannot write over the prompt of a login.
  fleet::Progress progress;
  const auto on_page = [&](size_t done, size_t total) {
    if (!progress) progress = Begin("Reading the cluster");
    progress(done, total);
  };
  return fleet::ReadCluster(*client_, only_selected ? selection_.node_name : "", on_page, reading);
}

estimator::BudgetReader ClusterView::Budgets() {
  return [this](const std::string& name_space) { return kube::FetchBudgets(client(), name_space); };
}

fleet::Progress ClusterView::Begin(std::string stage) {
  if (!progress_) progress_.emplace();
  progress_->Begin(std::move(stage));
  return [this](size_t done, size_t total) { progress_->Advance(done, total); };
}

}  // namespace cli
