// Which pods are on which nodes, as a packing goes on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "estimator/packing/rules.h"

namespace estimator {

struct Placement {
  size_t item = 0;
  int64_t count = 0;
  int64_t step = 0;  // Rises with the order of binding, across all nodes. It is 0 for a pod that runs there already.
};

// Nodes that hold the same pods, and are filled as one, so that replicas cost next to nothing. The members speak of
// each one of them.
struct NodeGroup {
  size_t site = 0;
  int64_t count = 0;
  bool is_lost = false;
  std::vector<Placement> pods;  // In the order of their admission.
  NodeState state;              // It points to the ground's fittings.
  ResourceVector free;
  Tallies tallies;
  mutable std::optional<size_t> refused_shape;  // One that it has refused since it last changed.
};

// The groups of one pool, in blocks. What a block's `most_free` does not cover, none of its groups does.
struct Shelf {
  static constexpr size_t kBlock = 32;

  std::vector<size_t> groups;
  std::vector<ResourceVector> most_free;
};

class Board {
 public:
  // With the nodes that exist, and nothing placed. The ground must outlive this.
  Board(const Ground& ground, std::shared_ptr<const Rules> rules);

  const Ground& ground() const { return *ground_; }
  const Rules& rules() const { return *rules_; }
  // In the order in which they came to be. The first are the nodes that exist, in the order of their sites.
  const std::vector<NodeGroup>& groups() const { return groups_; }
  const Shelf& ShelfOf(size_t pool) const { return shelves_[pool]; }
  // A node of that kind before its first pod.
  const NodeGroup& Blank(size_t kind) const;

  // How often pods have been put on a group.
  int64_t steps() const { return steps_; }
  // Whether that domain of a wide key has had nodes, and has lost them all.
  bool IsDeserted(size_t wide_key, size_t domain) const;
  // How many nodes of that kind have been opened, lost ones too.
  int64_t Opened(size_t kind) const { return opened_[kind]; }
  // The item's pods that have no place.
  int64_t Left(size_t item) const { return left_[item]; }
  // Of a wide counter.
  int64_t InDomain(size_t counter, size_t domain) const { return in_domains_[counter][domain]; }
  int64_t Anywhere(size_t counter) const { return anywhere_[counter]; }
  // Includes every group on which that counter of hostnames is above 0.
  const std::vector<size_t>& GroupsWith(size_t counter) const { return groups_with_[counter]; }

  // A spread over hostnames lets a node have more than its skew only while no node has too few, and a node that is
  // added has none. These say whether any node has more, and whether one has been added since, which spoils the plan.
  bool IsLevelled(size_t counter) const { return levelled_[counter] != 0; }
  bool AnyIsLevelled() const;
  bool IsSpoilt() const { return spoilt_ != 0; }

  // Adds empty nodes, and returns their group.
  size_t Open(size_t kind, int64_t count);
  // Puts the pods on `times` of the group's nodes, which `state` is then of. The others become a new group.
  void Fill(size_t group, int64_t times, std::span<const Placement> pods, const NodeState& state);
  // Takes away so many of the group's nodes. Their pods, which it returns, have no place again.
  std::vector<Placement> Lose(size_t group, int64_t count);
  // From now on they count as placed.
  void ForgetUnplaced();
  // Lowers the block's `most_free` to what its groups have now.
  void Tighten(size_t pool, size_t block);

  // Changes from a mark on can be undone. Marks nest, and each is ended by Undo or Keep.
  struct Mark {
    size_t groups = 0;
    size_t saved = 0;
    size_t cells = 0;
    size_t listed = 0;
  };
  Mark SetMark();
  void Undo(const Mark& mark);
  void Keep();

 private:
  struct DomainNodes {
    int64_t gained = 0;
    int64_t lost = 0;
  };

  NodeGroup GroupOf(size_t site) const;
  size_t Append(NodeGroup group);
  NodeGroup& Edit(size_t group);
  void Shift(int64_t& cell, int64_t by);
  void Count(size_t counter, size_t site, int64_t pods);
  void CountNodes(size_t site, int64_t DomainNodes::* which, int64_t count);
  void List(size_t counter, size_t group);
  void NoteLevels(const NodeGroup& group, size_t item);

  const Ground* ground_;
  std::shared_ptr<const Rules> rules_;
  std::vector<NodeGroup> blanks_;  // In the order of the kinds.
  std::vector<NodeGroup> groups_;
  std::vector<size_t> shelf_positions_;                 // By group.
  std::vector<Shelf> shelves_;                          // By pool.
  std::vector<int64_t> opened_;                         // By site.
  std::vector<std::vector<DomainNodes>> domain_nodes_;  // By wide key and domain.
  std::vector<int64_t> left_;
  std::vector<std::vector<int64_t>> in_domains_;
  std::vector<int64_t> anywhere_;
  std::vector<std::vector<size_t>> groups_with_;
  std::vector<int64_t> levelled_;      // By counter.
  std::vector<size_t> ever_levelled_;  // Counters.
  int64_t spoilt_ = 0;
  int64_t steps_ = 0;

  int open_marks_ = 0;
  std::vector<std::pair<size_t, NodeGroup>> saved_;
  std::vector<std::pair<int64_t*, int64_t>> cells_;  // With their earlier values.
  std::vector<size_t> listed_;                       // The counters whose groups_with_ have grown.
};

}  // namespace estimator
