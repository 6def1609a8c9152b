#pragma once

#include <string>
#include <vector>

#include "base/format/fwd.h"
#include "cnr/report.h"
#include "snapshot/snapshot.h"

namespace estimator {

// All that the estimator knows of a node, real or imagined.
struct NodeDescription {
  snapshot::Snapshot snapshot;
  // From the CNR, other writers' entries included.
  bool cnr_known = false;
  cnr::Taints taints;
  kube::ResourceList reclaimed;

  bool imagined = false;  // Its data has no age.
  std::vector<std::string> assumptions;
};

// When the source that was read longest ago was read. Nothing for a node that does not exist.
std::optional<WallTime> ReadAt(const NodeDescription& description);

// Adds what a CustomNodeResource says; an absent one says that there is nothing.
void AddCnr(JsonView cnr, NodeDescription& description);

// Makes a machine without a kubelet an empty node with static managers. Fails as unavailable if there is a kubelet, but
// its state or configuration, or the cluster's Node or pods, have never been read.
NodeDescription Describe(snapshot::Snapshot snapshot);

// The format of `cnr-agent snapshot`. It holds no environment variables, commands, images or secrets.
Json ToJson(const NodeDescription& description);
NodeDescription ReadSnapshot(JsonView json);

}  // namespace estimator
