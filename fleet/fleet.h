// Every node of a cluster, from the API server or from files.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "estimator/judge/elsewhere.h"
#include "estimator/judge/model.h"
#include "fleet/layout_pool.h"
#include "kube/objects/selector.h"

namespace fleet {

enum class Role : uint8_t {
  kNode,
  kBystander,  // Left out when its List was saved, and kept there only for affinity and spread.
  kBadFile,    // It could not be read, so it may stand for any number of nodes.
};

// One node, as its source has it.
struct NodeRecord {
  std::string name;    // Of the node, or of a file that could not be read.
  std::string origin;  // The file, if it is from one.
  Role role = Role::kNode;
  Problem unknown;  // Why the state of its kubelet is. Empty if it is known.
  // Of an unknown node, only the Node, the pods and the CNR's facts count. Nothing if even those are unknown.
  std::optional<snapshot::Snapshot> snapshot;
};

// One node, ready for pods to be tried on it.
struct Member {
  std::string name;
  std::string origin;
  Role role = Role::kNode;
  Problem unknown;
  // An unknown node's has no managers, so it is good only for the scheduler's filters. Null if even its Node is
  // unknown.
  std::shared_ptr<const estimator::NodeModel> model;

  bool known() const { return unknown.empty(); }
};

// Which nodes a question is about. The others still count for affinity and spread.
struct Selection {
  kube::Selector labels;
  std::string node_name;  // Empty for any.

  // A node whose labels are unknown may have any.
  bool Includes(const Member& member) const;
  // For a question that has found no node. `bad_file` may be empty.
  [[noreturn]] void FailAsEmpty(const Problem& bad_file) const;
};

// Any thread may call it, so it must be safe for that.
using Progress = std::function<void(size_t done, size_t total)>;

// It keeps each node in the compact form of its source, and makes a model only while one is needed: the models of 5,000
// full nodes take over a gigabyte. Any thread may use it.
class Fleet {
 public:
  using Loader = std::function<NodeRecord()>;  // It never fails, and any thread may call it.

  explicit Fleet(std::vector<Loader> loaders, std::optional<estimator::NamespaceLabels> namespaces = std::nullopt)
      : loaders_(std::move(loaders)), namespaces_(std::move(namespaces)) {}

  size_t size() const { return loaders_.size(); }
  // Null if they are unknown.
  const estimator::NamespaceLabels* namespaces() const { return namespaces_ ? &*namespaces_ : nullptr; }

  // From now on, `change` is applied to each node's snapshot as it is loaded. Any thread may call it.
  void Amend(const std::function<void(snapshot::Snapshot&)>& change);

  NodeRecord Record(size_t position) const { return loaders_[position](); }
  Member Load(size_t position) const;

  struct Roll {
    std::vector<size_t> positions;   // In order of name. Of several snapshots of one node, only the newest.
    std::vector<std::string> notes;  // Which were left out.
    Problem bad_file;                // The first, if there is any.
  };
  // Loads each node and visits it, several at a time. Fails if there are only bad files.
  Roll ForEach(const std::function<void(size_t position, const Member&)>& visit, const Progress& progress = {}) const;

 private:
  std::vector<Loader> loaders_;
  std::optional<estimator::NamespaceLabels> namespaces_;
  std::unique_ptr<LayoutPool> layouts_ = std::make_unique<LayoutPool>();
};

// Never fails: a node of which no model can be made is unknown.
Member MemberOf(NodeRecord record, LayoutPool& layouts);

}  // namespace fleet
