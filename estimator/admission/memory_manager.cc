#include "estimator/admission/memory_manager.h"

#include <algorithm>
#include <string>
#include <utility>

namespace estimator {
namespace {

bool SameTypeAndNodes(const PinnedMemory& a, const PinnedMemory& b) { return a.type == b.type && a.nodes == b.nodes; }

Rejection MemoryFailure(const std::string& cause) { return AllocationFailure("[memorymanager] " + cause); }

}  // namespace

int64_t MemoryManager::Free(size_t type, Mask mask) const {
  int64_t sum = 0;
  for (const size_t node : NodesIn(mask)) sum += free_.memory[managers_.MemoryIndex(type, node)];
  return sum;
}

// Mirrors getPodReusableMemory: only a block on the very same nodes can be reused.
int64_t MemoryManager::Reusable(size_t type, Mask mask) const {
  for (const PinnedMemory& block : reusable_) {
    if (block.type == type && block.nodes == mask) return block.bytes;
  }
  return 0;
}

// Mirrors isAffinitySatisfyRequest, which does not count what could be reused.
bool MemoryManager::HasFree(const ContainerRequest& request, Mask mask) const {
  return std::ranges::all_of(request.memory,
                             [&](const ResourceAmount& wanted) { return Free(wanted.index, mask) >= wanted.amount; });
}

bool MemoryManager::HasFreeOrReusable(const ContainerRequest& request, Mask mask) const {
  return std::ranges::all_of(request.memory, [&](const ResourceAmount& wanted) {
    return Free(wanted.index, mask) + Reusable(wanted.index, mask) >= wanted.amount;
  });
}

// Mirrors isAffinityViolatingNUMAAllocations: a node that is in use can be part of a wider mask only if that is the
// very group that uses it.
bool MemoryManager::BreaksGroups(Mask mask) const {
  if (!SpansNodes(mask)) return false;
  return std::ranges::any_of(NodesIn(mask), [&](size_t node) {
    const FreeResources::MemoryGroup& group = free_.groups[node];
    return group.assignments > 0 && group.nodes != mask;
  });
}

// Mirrors calculateHints.
Hints MemoryManager::HintsFor(const ContainerRequest& request, Effort& effort) const {
  const size_t nodes = managers_.nodes();
  // The preferred width is judged on all allocatable memory, in use or not.
  Hints hints;
  hints.needs.reserve(request.memory.size());
  for (const ResourceAmount& wanted : request.memory) {
    Need& need = hints.needs.emplace_back(Need{.amount = wanted.amount, .supply = std::vector<Supply>(nodes)});
    for (size_t node = 0; node < nodes; ++node)
      need.supply[node] = {Bit(node), managers_.allocatable_memory[wanted.index][node]};
  }
  hints.preferred_width = Width(NarrowestCovering(managers_.topology.all_nodes, 0, hints.needs, effort));

  // What is accepted is judged on the free memory. Unused nodes combine freely; the others only as they are grouped.
  for (size_t i = 0; i < request.memory.size(); ++i) {
    const size_t first = managers_.MemoryIndex(request.memory[i].index, 0);
    for (size_t node = 0; node < nodes; ++node) hints.needs[i].supply[node].amount = free_.memory[first + node];
  }
  hints.exact.reserve(nodes);
  for (size_t node = 0; node < nodes; ++node) {
    const FreeResources::MemoryGroup& group = free_.groups[node];
    if (group.assignments <= 0) {
      hints.open |= Bit(node);
      continue;
    }
    const bool listed = SpansNodes(group.nodes) && std::ranges::count(hints.exact, group.nodes) > 0;
    if (!listed && !BreaksGroups(group.nodes) && HasFreeOrReusable(request, group.nodes))
      hints.exact.push_back(group.nodes);
  }
  return hints;
}

void MemoryManager::AddHints(const ContainerRequest& request, Effort& effort, std::vector<Hints>& hints) const {
  if (request.memory.empty() || !request.unpinnable.empty()) return;
  Hints ours = HintsFor(request, effort);
  // With no mask to offer it gives no opinion, and fails later. Otherwise each type counts as a resource of its own.
  if (ours.empty()) return;
  hints.insert(hints.end(), request.memory.size() - 1, ours);
  hints.push_back(std::move(ours));
}

// Mirrors findBestHint. The mask is 0 if there is none.
Alignment MemoryManager::BestHintIncluding(Mask required, const ContainerRequest& container, Effort& effort) const {
  if (container.memory.empty()) return {};
  const Hints hints = HintsFor(container, effort);
  const Mask mask = hints.Narrowest(required, effort);
  return {.mask = mask, .preferred = Width(mask) == hints.preferred_width};
}

// Mirrors getDefaultHint.
std::optional<Rejection> MemoryManager::UseDefaultHint(const ContainerRequest& container, Effort& effort,
                                                       Alignment& hint) const {
  const Alignment found = BestHintIncluding(0, container, effort);
  if (found.mask == 0)
    return MemoryFailure("failed to get the default NUMA affinity, no NUMA nodes with enough memory is available");
  if (hint.preferred && !found.preferred) return MemoryFailure("failed to find the default preferred hint");
  hint = found;
  return std::nullopt;
}

// Mirrors extendTopologyManagerHint.
std::optional<Rejection> MemoryManager::ExtendHint(const ContainerRequest& container, Effort& effort,
                                                   Alignment& hint) const {
  const Alignment found = BestHintIncluding(hint.mask, container, effort);
  if (found.mask == 0) return MemoryFailure("failed to find NUMA nodes to extend the current topology hint");
  if (hint.preferred && !found.preferred) return MemoryFailure("failed to find the extended preferred hint");
  hint = found;
  return std::nullopt;
}

std::optional<Rejection> MemoryManager::Allocate(const ContainerRequest& container, Alignment alignment, Effort& effort,
                                                 Mask& given) {
  if (!container.unpinnable.empty()) return MemoryFailure(container.unpinnable);
  if (container.memory.empty() && !container.pins_nothing) return std::nullopt;
  if (alignment.mask == 0) {
    if (auto rejection = UseDefaultHint(container, effort, alignment)) return rejection;
  }
  if (!HasFree(container, alignment.mask)) {
    if (auto rejection = ExtendHint(container, effort, alignment)) return rejection;
  }
  if (BreaksGroups(alignment.mask)) return MemoryFailure("preferred hint violates NUMA node allocation");
  for (const ResourceAmount& wanted : container.memory)
    Pin({.type = wanted.index, .bytes = wanted.amount, .nodes = alignment.mask}, container.is_init);
  if (!container.memory.empty()) given = alignment.mask;
  return std::nullopt;
}

void MemoryManager::Pin(const PinnedMemory& block, bool is_init) {
  const int64_t reusable = Reusable(block.type, block.nodes);
  TakeFromNodes(block, std::max<int64_t>(block.bytes - reusable, 0));
  TakeFromInitBlocks(block);
  // Mirrors updatePodReusableMemory.
  if (is_init) {
    SetReusable(block, std::max(reusable, block.bytes));
    init_blocks_.push_back(block);
  } else {
    SetReusable(block, reusable - block.bytes);
    held_.memory.push_back(block);
  }
}

// Mirrors updateMachineState: the block's nodes become a group, and are drained from the lowest up.
void MemoryManager::TakeFromNodes(const PinnedMemory& block, int64_t bytes) {
  for (const size_t node : NodesIn(block.nodes)) {
    ++free_.groups[node].assignments;
    free_.groups[node].nodes = block.nodes;
    int64_t& free_here = free_.memory[managers_.MemoryIndex(block.type, node)];
    const int64_t taken = std::min(bytes, free_here);
    free_here -= taken;
    bytes -= taken;
  }
}

void MemoryManager::SetReusable(const PinnedMemory& block, int64_t bytes) {
  std::erase_if(reusable_, [&](const PinnedMemory& other) { return SameTypeAndNodes(other, block); });
  if (bytes > 0) reusable_.push_back({.type = block.type, .bytes = bytes, .nodes = block.nodes});
}

// Mirrors updateInitContainersMemoryBlocks: what is reused passes from the init containers' blocks to this one.
void MemoryManager::TakeFromInitBlocks(const PinnedMemory& block) {
  int64_t left = block.bytes;
  for (PinnedMemory& earlier : init_blocks_) {
    if (!SameTypeAndNodes(earlier, block)) continue;
    const int64_t passed = std::min(left, earlier.bytes);
    earlier.bytes -= passed;
    left -= passed;
  }
}

void MemoryManager::ReleaseInitContainers() {
  for (const PinnedMemory& block : init_blocks_) Release(managers_, block, free_);
  init_blocks_.clear();
}

}  // namespace estimator
