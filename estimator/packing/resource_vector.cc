#include "estimator/packing/resource_vector.h"

#include <algorithm>
#include <functional>

#include "estimator/packing/numa_amounts.h"

namespace estimator {
namespace {

// They are equally long.
bool AtLeast(std::span<const int64_t> amounts, std::span<const int64_t> needed) {
  return std::equal(amounts.begin(), amounts.end(), needed.begin(), std::greater_equal());
}

}  // namespace

ResourceVector ResourceVector::FreeOn(const NodeModel& model, const NodeState& state) {
  ResourceVector free;
  free.node_resources_ = model.resources.size();
  free.columns_ = ColumnCount(model.managers);
  free.amounts_.reserve(free.node_resources_ + (free.columns_ * model.managers.nodes()));
  for (size_t i = 0; i < model.resources.size(); ++i) {
    const NodeResource& resource = model.resources[i];
    const int64_t left = std::max<int64_t>(resource.allocatable - state.requested[i], 0);
    free.amounts_.push_back(resource.known ? left : INT64_MAX);
  }
  for (const NumaAmounts& row : FreeByNuma(model.managers, state.free))
    free.amounts_.insert(free.amounts_.end(), row.begin(), row.end());
  return free;
}

ResourceVector ResourceVector::NeededBy(const NodeModel& model, const Demand& demand) {
  ResourceVector needed;
  needed.node_resources_ = model.resources.size();
  needed.columns_ = ColumnCount(model.managers);
  needed.amounts_ = demand.requests;
  if (const auto parts = AlignedParts(model.managers, demand.of_managers); !parts.empty()) {
    const NumaAmounts& largest = *std::ranges::max_element(parts);
    needed.amounts_.insert(needed.amounts_.end(), largest.begin(), largest.end());
  }
  needed.amounts_.resize(needed.node_resources_ + needed.columns_);
  return needed;
}

ResourceVector ResourceVector::WithShareOf(const NodeModel& model, const NodeState* state, double share) const {
  ResourceVector needed = *this;
  for (size_t i = 0; i < node_resources_; ++i) {
    const NodeResource& resource = model.resources[i];
    if (i != kPodCountResource && resource.name != kube::kCpu && resource.name != kube::kMemory) continue;
    const int64_t whole = resource.allocatable - (state == nullptr ? 0 : state->requested[i]);
    needed.amounts_[i] = std::max(amounts_[i], static_cast<int64_t>(static_cast<double>(whole) * share));
  }
  return needed;
}

bool ResourceVector::Covers(const ResourceVector& needed) const {
  if (!AtLeast(OfWholeNode(), needed.OfWholeNode())) return false;
  for (size_t start = node_resources_; start < amounts_.size(); start += columns_) {
    if (AtLeast(RowAt(start), needed.RowAt(node_resources_))) return true;
  }
  return false;
}

void ResourceVector::RaiseTo(const ResourceVector& other) {
  node_resources_ = other.node_resources_;
  columns_ = other.columns_;
  amounts_.resize(node_resources_ + columns_);
  for (size_t i = 0; i < node_resources_; ++i) amounts_[i] = std::max(amounts_[i], other.amounts_[i]);
  for (size_t start = node_resources_; start < other.amounts_.size(); start += columns_) {
    for (size_t column = 0; column < columns_; ++column) {
      int64_t& ours = amounts_[node_resources_ + column];
      ours = std::max(ours, other.amounts_[start + column]);
    }
  }
}

}  // namespace estimator
