// Templates of things that exist.
#pragma once

#include "estimator/templates/node_template.h"
#include "estimator/templates/shape.h"

namespace estimator {

// Whether it tells of one node's start or passing state, so that a new node would not keep it.
bool IsPassing(const kube::Taint& taint);

// The node without its name, its passing taints, and all pods but DaemonSet and static ones.
NodeTemplate TemplateOf(const snapshot::Snapshot& snapshot);

// From a Node manifest, which does not show how its CPUs are laid out. Without `shape`, one NUMA node is assumed.
NodeTemplate TemplateOfNode(JsonView manifest, std::optional<Shape> shape);

// Hardware alone, with a kubelet of the default configuration. GPUs become devices of their makers' plugins.
NodeTemplate TemplateOf(topology::Machine machine, std::string name);

// Switches on what a node for pinned work has, and says so.
void AssumeStaticManagers(NodeTemplate& node);

}  // namespace estimator
