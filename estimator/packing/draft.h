// A try at adding pods to one node, which leaves the board as it is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "estimator/judge/verdict.h"
#include "estimator/packing/board.h"

namespace estimator {

// What a packing has met that makes its answer less than exact.
struct Findings {
  bool skipped_nodes = false;  // So many nodes refused pods that only the newest were tried for the rest.
  bool cut_short = false;      // A search among NUMA nodes was.
  bool guessed = false;        // At the kubelet's choice of devices.
};

// The items whose pods a follower may bring along to a node, to have one to join there.
class Targets {
 public:
  void Add(size_t counter, size_t item) { by_counter_[counter].items.push_back(item); }
  // It begins with one that has pods left, unless it is empty.
  std::span<const size_t> For(size_t counter, const Board& board);
  bool HasOneFor(size_t follower, size_t counter, const Board& board);
  // For when the board has been undone.
  void Rewind();

 private:
  struct List {
    std::vector<size_t> items;
    size_t used_up = 0;
  };

  std::unordered_map<size_t, List> by_counter_;
};

class Draft {
 public:
  // Why nothing was added.
  enum class Refusal : uint8_t { kAffinity, kAntiAffinity, kSpread, kNode };

  Draft(const Board& board, Findings& findings) : board_(board), findings_(findings) {}

  // Starts over, on one of the group's nodes. With `targets`, which may be null, a follower that has nobody to join
  // there may bring one, or be the first of its kind.
  void Begin(const NodeGroup& base, Targets* targets);
  // Adds as many of the item's pods as the node takes, up to `most`, and returns how many. If it returns 0, the draft
  // is of no further use. `floors` has, by spread limit of the item, the fewest that any node is known to have.
  int64_t Add(size_t item, int64_t most, std::span<const int64_t> floors = {});

  const std::vector<Placement>& pods() const { return pods_; }
  const NodeState& state() const { return state_; }
  Refusal refusal() const { return refusal_; }
  // After an Add that has added pods: whether the node itself has refused the next.
  bool is_full() const { return is_full_; }
  // How many nodes like this one can be filled just so.
  int64_t MostTimes() const;

 private:
  bool Join(size_t item, size_t counter);
  int64_t Allowed(size_t item, std::span<const int64_t> floors);
  int64_t Admit(size_t item, int64_t most);
  // Nothing if the node is in none of the counter's domains.
  std::optional<int64_t> InOurDomain(size_t counter) const;
  int64_t Drafted(size_t item) const;

  const Board& board_;
  Findings& findings_;
  const NodeGroup* base_ = nullptr;
  Targets* targets_ = nullptr;
  std::vector<Placement> pods_;
  NodeState state_;  // Good once there are pods.
  Tallies added_;
  int tries_left_ = 0;  // At bringing targets, which may need targets of their own.
  bool is_one_of_a_kind_ = false;
  bool is_full_ = false;
  Refusal refusal_ = Refusal::kNode;
};

// The fewest pods that a domain of that wide limit has, as the scheduler counts it.
int64_t WideFloor(const Board& board, const SpreadLimit& limit);

// Whether the item's wide rules let one more of its pods into that site's domains, if need be with one of the
// `targets`, which may be null.
bool DomainsAllow(const Board& board, size_t item, size_t site, Targets* targets);

}  // namespace estimator
