#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "estimator/packing/draft.h"
#include "estimator/packing/manner.h"

namespace estimator {

// How a follower may start on a node that has nobody for it to join.
struct Anchoring {
  Targets* targets = nullptr;
  double least_free = 0;  // The share of that node which must be free. A new node always does.
};

// Puts each pod on the first node that takes it, and else on a new one. In the even manner it tries the emptiest first.
class FirstFit {
 public:
  // All must outlive this.
  FirstFit(Board& board, const Manner& manner, Findings& findings);

  // Places what it can of the item's pods that are left, and returns how many.
  int64_t Place(size_t item, const Anchoring& anchoring = {});
  // Must be called after the board has been undone.
  void ForgetPositions() { last_item_.reset(); }

 private:
  struct Position {
    size_t next = 0;  // On the pool's shelf. No group before it takes the item.
    bool is_checked = false;
    bool is_over = false;
    bool blank_is_tried = false;
  };

  bool GoesOn() const { return board_.Left(item_) > 0; }
  void Begin(size_t item, const Anchoring& anchoring);
  void Rewind();
  bool PlaceOneEvenly();
  void JoinCompany();
  bool MayAnchor() const;
  void Sweep(size_t pool);
  void SweepBlock(size_t pool, const ResourceVector& needed);
  bool TryGroup(size_t id, int64_t most = INT64_MAX);
  void NoteRefusal(const NodeGroup& group);
  bool RaiseFloors();
  bool OpenNodes();

  Board& board_;
  const Ground& ground_;
  const Manner& manner_;
  Findings& findings_;
  Draft draft_;
  int64_t patience_;
  size_t next_to_compare_ = 0;  // A group.

  // Of the item that is being placed.
  size_t item_ = 0;
  std::optional<size_t> last_item_;
  Anchoring anchoring_;
  std::optional<size_t> company_;  // A counter of hostnames that it needs.
  size_t next_with_company_ = 0;
  std::vector<Position> positions_;  // By pool.
  std::vector<int64_t> floors_;      // By spread limit.
  std::vector<size_t> lowest_;       // By spread limit, the group that last held its floor down.
  std::optional<std::vector<size_t>> kinds_;
};

}  // namespace estimator
