#include "estimator/admission/memory_manager.h"

#include <algorithm>

namespace estimator {
namespace {

bool SamePlace(const PinnedMemory& a, const PinnedMemory& b) { return a.type == b.type && a.nodes == b.nodes; }

}  // namespace

int64_t MemoryManager::Free(size_t type, Mask mask) const {
  int64_t sum = 0;
  for (; mask != 0; mask &= mask - 1) sum += stock_.memory[(type * managers_.nodes()) + Lowest(mask)];
  return sum;
}

int64_t MemoryManager::Reusable(size_t type, Mask mask) const {
  const auto found =
      std::ranges::find_if(reusable_, [&](const PinnedMemory& one) { return SamePlace(one, {type, 0, mask}); });
  return found == reusable_.end() ? 0 : found->bytes;
}

// A node that is in use can be part of a wider mask only if that is the very group that uses it.
bool MemoryManager::BreaksGroups(Mask mask) const {
  for (Mask rest = Width(mask) > 1 ? mask : 0; rest != 0; rest &= rest - 1) {
    const FreeResources::MemoryGroup& group = stock_.groups[Lowest(rest)];
    if (group.assignments > 0 && group.nodes != mask) return true;
  }
  return false;
}

Hints MemoryManager::HintsFor(const ContainerRequest& ask, Effort& effort) const {
  Hints hints;
  hints.needs.reserve(ask.memory.size());
  for (const ResourceAmount& wanted : ask.memory) {
    Need& need = hints.needs.emplace_back(Need{wanted.amount, std::vector<Supply>(managers_.nodes())});
    for (size_t node = 0; node < managers_.nodes(); ++node)
      need.supply[node] = {Bit(node), managers_.allocatable_memory[wanted.index][node]};
  }
  hints.preferred_width = Width(NarrowestCovering(managers_.topology.all_nodes, 0, hints.needs, effort));
  for (size_t i = 0; i < ask.memory.size(); ++i) {
    for (Supply& lot : hints.needs[i].supply) lot.amount = Free(ask.memory[i].index, lot.nodes);
  }
  hints.exact.reserve(managers_.nodes());
  for (size_t node = 0; node < managers_.nodes(); ++node) {
    const Mask group = stock_.groups[node].nodes;
    const auto enough = [&](const ResourceAmount& wanted) {
      return Free(wanted.index, group) + Reusable(wanted.index, group) >= wanted.amount;
    };
    if (stock_.groups[node].assignments <= 0) {
      hints.open |= Bit(node);
    } else if (!BreaksGroups(group) && std::ranges::all_of(ask.memory, enough) &&
               std::ranges::count(hints.exact, group) == 0) {
      hints.exact.push_back(group);
    }
  }
  return hints;
}

void MemoryManager::AddHints(const ContainerRequest& ask, Effort& effort, std::vector<Hints>& hints) const {
  if (ask.memory.empty() || !ask.unpinnable.empty()) return;
  Hints ours = HintsFor(ask, effort);
  // With no mask to offer it gives no opinion, and fails later. Otherwise each type counts as a resource of its own.
  if (ours.empty()) return;
  hints.insert(hints.end(), ask.memory.size() - 1, ours);
  hints.push_back(std::move(ours));
}

std::optional<Rejection> MemoryManager::Allocate(const ContainerRequest& ask, const Alignment& alignment,
                                                 Effort& effort, Mask& granted) {
  if (!ask.unpinnable.empty()) return AllocationFailure("[memorymanager] " + ask.unpinnable);
  if (ask.memory.empty()) return std::nullopt;
  Alignment best = alignment;
  const auto lacks_free = [&](const ResourceAmount& wanted) { return Free(wanted.index, best.mask) < wanted.amount; };
  // First it finds a mask if it was given none. Then it widens one that is short, not counting what it could reuse.
  for (const bool widening : {false, true}) {
    if (widening ? std::ranges::none_of(ask.memory, lacks_free) : best.mask != 0) continue;
    const Hints hints = HintsFor(ask, effort);
    const Mask mask = hints.Narrowest(best.mask, effort);
    const bool preferred = Width(mask) == hints.preferred_width;
    if (mask == 0) {
      return AllocationFailure(widening
                                   ? "[memorymanager] failed to find NUMA nodes to extend the current topology hint"
                                   : "[memorymanager] failed to get the default NUMA affinity, no NUMA nodes with "
                                     "enough memory is available");
    }
    if (best.preferred && !preferred) {
      return AllocationFailure(std::string("[memorymanager] failed to find the ") +
                               (widening ? "extended" : "default") + " preferred hint");
    }
    best = {mask, preferred};
  }
  if (BreaksGroups(best.mask)) return AllocationFailure("[memorymanager] preferred hint violates NUMA node allocation");
  for (const ResourceAmount& wanted : ask.memory) Charge({wanted.index, wanted.amount, best.mask}, ask.is_init);
  granted = best.mask;
  return std::nullopt;
}

void MemoryManager::Charge(const PinnedMemory& block, bool ends) {
  const int64_t reusable = Reusable(block.type, block.nodes);
  int64_t left = std::max<int64_t>(block.bytes - reusable, 0);
  for (Mask rest = block.nodes; rest != 0; rest &= rest - 1) {
    const size_t node = Lowest(rest);
    stock_.groups[node] = {stock_.groups[node].assignments + 1, block.nodes};
    int64_t& free = stock_.memory[(block.type * managers_.nodes()) + node];
    const int64_t taken = std::min(left, free);
    free -= taken;
    left -= taken;
  }
  std::erase_if(reusable_, [&](const PinnedMemory& one) { return SamePlace(one, block); });
  const int64_t now_reusable = ends ? std::max(reusable, block.bytes) : reusable - block.bytes;
  if (now_reusable > 0) reusable_.push_back({block.type, now_reusable, block.nodes});
  // What is reused passes from the init containers' blocks to this one.
  left = block.bytes;
  for (PinnedMemory& earlier : init_blocks_) {
    const int64_t passed = SamePlace(earlier, block) ? std::min(left, earlier.bytes) : 0;
    earlier.bytes -= passed;
    left -= passed;
  }
  (ends ? init_blocks_ : held_.memory).push_back(block);
}

void MemoryManager::Start() {
  for (const PinnedMemory& block : init_blocks_) Release(managers_, block, stock_);
  init_blocks_.clear();
}

}  // namespace estimator
