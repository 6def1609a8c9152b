#include "estimator/packing/open_nodes.h"

#include <iterator>
#include <utility>

namespace estimator {
namespace {

constexpr size_t kGroupsInBlock = 32;

}  // namespace

void GroupBlock::Tighten() {
  most_free = {};
  for (const OpenGroup& group : groups) most_free.RaiseTo(group.free);
}

void OpenNodes::Append(OpenGroup group) {
  if (blocks_.empty() || blocks_.back().groups.size() >= kGroupsInBlock)
    blocks_.emplace_back().met_terms.resize(group.met_terms.size());
  GroupBlock& last = blocks_.back();
  last.most_free.RaiseTo(group.free);
  last.met_terms |= group.met_terms;
  last.groups.push_back(std::move(group));
}

void OpenNodes::SplitIfLarge(size_t position) {
  GroupBlock& first = blocks_[position];
  if (first.groups.size() < 2 * kGroupsInBlock) return;
  GroupBlock second;
  second.most_free = first.most_free;
  second.met_terms = first.met_terms;
  second.groups.assign(std::make_move_iterator(first.groups.begin() + kGroupsInBlock),
                       std::make_move_iterator(first.groups.end()));
  first.groups.resize(kGroupsInBlock);
  blocks_.insert(blocks_.begin() + static_cast<std::ptrdiff_t>(position) + 1, std::move(second));
}

std::vector<NodeGroup> OpenNodes::TakeGroups() && {
  std::vector<NodeGroup> groups;
  for (GroupBlock& one : blocks_) {
    for (OpenGroup& group : one.groups) groups.push_back(std::move(group.nodes));
  }
  return groups;
}

}  // namespace estimator
