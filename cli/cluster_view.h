// How the commands about a whole cluster find it. They have kubectl's habits, and none of the agent's settings.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/progress_line.h"
#include "cli/settings_flags.h"
#include "estimator/fit/eviction.h"
#include "fleet/listed_cluster.h"
#include "kube/client/blocking_client.h"

namespace cli {

// One that is empty was not given. --kubeconfig and --node-name are among the NodeFlags.
struct ClusterFlags {
  bool cluster = false;
  std::vector<std::string> existing;
  std::string selector;
  std::string context;
  std::string name_space;

  bool given() const { return cluster || !existing.empty(); }
};

// --cluster. Without `has_choice` the command is always about a cluster, and the flag is accepted but not shown.
Flag ClusterFlag(ClusterFlags& values, bool has_choice);
Flag ExistingFlag(ClusterFlags& values);
Flag SelectorFlag(ClusterFlags& values);
Flag ContextFlag(ClusterFlags& values);
Flag NamespaceFlag(ClusterFlags& values, std::string help);
// --kubeconfig and --config, for a command that is never about this node.
Flags CredentialFlags(NodeFlags& values);
Flag OnlyNodeFlag(NodeFlags& values);

// Fails if a flag was given that only --cluster and --existing give a meaning.
void RequireNoClusterFlags(const ClusterFlags& flags);

// The API server, or with --existing the files. It shows the progress of long work until it is destroyed.
class ClusterView {
 public:
  // `input_is_taken` if standard input has the manifests, and so cannot serve a login. Fails on flags or credentials
  // that cannot work.
  ClusterView(ClusterFlags flags, const NodeFlags& node, bool input_is_taken = false);

  // That of -n, else the context's, else "default".
  std::string Namespace() const;
  const fleet::Selection& selection() const { return selection_; }
  // Fails with --existing.
  kube::BlockingClient& client();
  // Reads it. With `only_selected`, a node that the selection names is read alone.
  fleet::Fleet ReadFleet(bool only_selected = false, fleet::PodReading reading = {});
  estimator::BudgetReader Budgets();

  // Starts a stage of the work, and gives what reports its progress.
  fleet::Progress Begin(std::string stage);
  // Wipes the progress line, as it must be before anything is printed.
  void EndProgress() { progress_.reset(); }

 private:
  ClusterFlags flags_;
  fleet::Selection selection_;
  std::optional<kube::Cluster> cluster_;
  std::optional<kube::BlockingClient> client_;
  std::optional<ProgressLine> progress_;
};

}  // namespace cli
