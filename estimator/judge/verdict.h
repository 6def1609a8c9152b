// What the scheduler and the kubelet would make of one pod.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "estimator/judge/filters.h"

namespace estimator {

// Enough for any search among 8 NUMA nodes, and a few milliseconds at most.
inline constexpr int64_t kEffortForOnePod = 100'000;

enum class Conclusion : uint8_t {
  kFits,
  kDoesNotFit,
  kUnknown,  // A search was cut short before it found a place, and nothing else stands in the way.
};

// As the JSON gives it: "Fits", "DoesNotFit" or "Unknown".
std::string_view NameOf(Conclusion conclusion);

struct Verdict {
  std::vector<Obstacle> obstacles;  // None for a pod that names this node, since it bypasses the scheduler.

  // What the kubelet would do, were the pod bound here all the same. With neither of these two, it admits the pod.
  std::optional<Rejection> rejection;
  bool undecided = false;  // The search among NUMA nodes was cut short before it found a place.
  bool preempts = false;   // It would first evict others, which does not count as fitting.

  Admission admission;       // Blank if the managers were not reached, or did not decide.
  FreeResources free_after;  // For Commit.

  bool admitted() const { return !rejection && !undecided; }
  bool fits() const { return conclusion() == Conclusion::kFits; }
  Conclusion conclusion() const {
    if (!obstacles.empty() || rejection || preempts) return Conclusion::kDoesNotFit;
    return undecided ? Conclusion::kUnknown : Conclusion::kFits;
  }
};

// Puts one pod to the scheduler's filters and to the kubelet's admission. `state` and `demand` must be of this model.
// It changes nothing but `effort`, so the same question gets the same verdict, on any thread.
//
// The search among NUMA nodes spends `effort`. If that is exhausted afterwards, the verdict is not exact:
//  - A pod that fits has a place, but the kubelet may pick another.
//  - A pod that is rejected fails a check that needs no search, but the kubelet may give another reason first.
//  - Any other is undecided. A search that gave up is never a rejection.
// So `!fits()` does not mean that the pod does not fit: ask for the conclusion. Whoever reports a verdict owes the
// caveats SearchCutShort for an exhausted effort and DevicesGuessed for `admission.relied_on_guess`, and the model's.
Verdict Judge(const NodeModel& model, const NodeState& state, const Demand& demand, Effort& effort);

// The kubelet's half of Judge, for a pod that the scheduler has passed.
Verdict JudgeAsKubelet(const NodeModel& model, const NodeState& state, const Demand& demand, Effort& effort);

// Puts the pod on the node, as it will be once it has started. `verdict` must be of this demand and this very state,
// and have no rejection. Its `free_after` is used up. An undecided pod takes its requests, and nothing of the
// managers'.
void Commit(const Demand& demand, Verdict& verdict, NodeState& state);

// The first thing that stops the pod, in a line. Empty if it fits.
std::string Summary(const Verdict& verdict);

// Places replicas of one pod, one after another, each started before the next comes. It decides as Judge and Commit
// would, and skips the checks that another replica cannot fail.
class Placer {
 public:
  // All must outlive this, and only this may change `state` meanwhile.
  Placer(const NodeModel& model, NodeState& state, const Demand& demand)
      : model_(model), state_(state), demand_(demand) {}

  // What one more replica took. Nothing, with the state unchanged, unless it fits: Judge then says whether it does not
  // fit or is unknown, which it can be only if `effort` is exhausted.
  std::optional<Admission> Place(Effort& effort);

 private:
  bool NextFits(Effort& effort);

  const NodeModel& model_;
  NodeState& state_;
  const Demand& demand_;
  int64_t placed_ = 0;
  Verdict next_;  // Kept between replicas, so that its buffers are.
};

}  // namespace estimator
