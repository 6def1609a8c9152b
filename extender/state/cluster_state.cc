#include "extender/state/cluster_state.h"

#include <fmt/core.h>

#include <utility>

namespace extender {
namespace {

// The scheduler may show us a pod just after the watch has shown its deletion.
constexpr Duration kLongestUnconfirmed = std::chrono::minutes(2);

std::string KeyOf(ClusterState::Kind kind, JsonView object) {
  return object["metadata"][kind == ClusterState::Kind::kPod ? "uid" : "name"].Required().String();
}

template <typename Map, typename Predicate>
std::vector<std::string> KeysWhere(const Map& map, const Predicate& holds) {
  std::vector<std::string> keys;
  for (const auto& [key, value] : map) {
    if (holds(key, value)) keys.push_back(key);
  }
  return keys;
}

}  // namespace

void ClusterState::Apply(Kind kind, JsonView object, bool deleted, Instant now) {
  if (kind == Kind::kPod) {
    ApplyPod(object, deleted, /*listed=*/false, now);
  } else if (kind == Kind::kBudget) {
    budgets_.Set(object["metadata"]["namespace"].String(), KeyOf(kind, object), deleted ? JsonView() : object);
  } else {
    ApplyToNode(kind, KeyOf(kind, object), deleted ? JsonView() : object);
  }
}

void ClusterState::BeginList(Kind kind) {
  listed_[kind].clear();
  if (kind == Kind::kPod) newly_listed_.clear();
  // Nobody is evicted while a list is under way.
  if (kind == Kind::kBudget) budgets_.Clear();
}

void ClusterState::AddListed(Kind kind, JsonView object, Instant now) {
  listed_[kind].insert(KeyOf(kind, object));
  if (kind == Kind::kPod) {
    ApplyPod(object, /*deleted=*/false, /*listed=*/true, now);
  } else {
    Apply(kind, object, /*deleted=*/false, now);
  }
}

void ClusterState::EndList(Kind kind, Instant now) {
  const std::unordered_set<std::string> listed = std::exchange(listed_[kind], {});
  const auto is_missing = [&](const std::string& key, const auto& /*value*/) { return !listed.contains(key); };
  if (kind == Kind::kBudget) return;
  if (kind != Kind::kPod) {
    for (const std::string& name : KeysWhere(nodes_, is_missing)) ApplyToNode(kind, name, {});
    return;
  }
  for (const std::string& uid : KeysWhere(bound_, is_missing)) RemovePod(uid, /*has_ended=*/false, now);
  // One that only the scheduler has shown may be newer than the list.
  const auto is_gone = [&](const std::string& uid, const Unbound& one) {
    return !listed.contains(uid) && !one.unconfirmed_since;
  };
  for (const std::string& uid : KeysWhere(unbound_, is_gone)) RemoveUnbound(uid);
  for (auto& [name, pods] : std::exchange(newly_listed_, {})) {
    TrackedNode& node = NodeNamed(name);
    for (auto& pod : fleet::InOrderOfArrival(std::move(pods), last_arrival_)) {
      RemoveUnbound(pod->uid);
      bound_[pod->uid] = &node;
      node.SetPod(std::move(pod));
    }
    on_change_(node);
  }
}

TrackedNode& ClusterState::NodeNamed(const std::string& name) {
  std::unique_ptr<TrackedNode>& node = nodes_[name];
  if (node) return *node;
  size_t number = nodes_.size() - 1;
  if (!spare_numbers_.empty()) {
    number = spare_numbers_.back();
    spare_numbers_.pop_back();
  }
  node = std::make_unique<TrackedNode>(name, number, shared_);
  return *node;
}

// `object` is absent if it is gone.
void ClusterState::ApplyToNode(Kind kind, const std::string& name, JsonView object) {
  TrackedNode& node = NodeNamed(name);
  const bool changed =
      kind == Kind::kNode
          ? node.SetNode(object.Exists() ? fleet::ReadPublishedNode(object) : fleet::PublishedNode())
          : node.SetCnr(object.Exists() ? std::optional(fleet::ReadPublishedCnr(object)) : std::nullopt);
  if (changed) on_change_(node);
}

void ClusterState::ApplyPod(JsonView object, bool deleted, bool listed, Instant now) {
  const std::string uid = KeyOf(Kind::kPod, object);
  const std::string phase = object["status"]["phase"].String();
  const bool has_ended = phase == "Succeeded" || phase == "Failed";
  const std::string node = object["spec"]["nodeName"].String();
  if (deleted || has_ended) {
    RemovePod(uid, has_ended, now);
  } else if (node.empty()) {
    SetUnbound(ReadUnboundPod(object), std::nullopt);
  } else {
    ApplyBoundPod(uid, NodeNamed(node), object, listed);
  }
}

void ClusterState::ApplyBoundPod(const std::string& uid, TrackedNode& node, JsonView object, bool listed) {
  bool changed = true;
  try {
    fleet::BoundPod bound = fleet::ReadBoundPod(object);
    const kube::Pod* const known = node.FindPod(uid);
    if (known == nullptr && listed) {
      newly_listed_[node.name()].push_back(std::move(bound));
      return;
    }
    // A watch shows the pods of a node in the order of their binding.
    bound.pod->arrival = known == nullptr ? ++last_arrival_ : known->arrival;
    changed = node.SetPod(std::move(bound.pod));
  } catch (const std::runtime_error& error) {
    node.SetUnreadablePod(uid, ProblemOf(error).Within(fmt::format("its pod with the UID {} cannot be read", uid)));
  }
  RemoveUnbound(uid);
  bound_[uid] = &node;
  if (changed) on_change_(node);
}

void ClusterState::SetUnbound(UnboundPod pod, std::optional<Instant> unconfirmed_since) {
  Unbound& known = unbound_[pod.uid];
  const std::string nominated_before = known.pod.nominated_node;
  known.pod = std::move(pod);
  known.unconfirmed_since = unconfirmed_since;
  if (nominated_before == known.pod.nominated_node) return;
  if (TrackedNode* node = FindNode(nominated_before)) {
    node->Nominate(known.pod.uid, nullptr);
    on_change_(*node);
  }
  if (!known.pod.nominated_node.empty())
    NodeNamed(known.pod.nominated_node).Nominate(known.pod.uid, known.pod.pod.get());
}

void ClusterState::RemoveUnbound(const std::string& uid) {
  Forget(uid);
  const auto known = unbound_.extract(uid);
  if (TrackedNode* node = known ? FindNode(known.mapped().pod.nominated_node) : nullptr) {
    node->Nominate(uid, nullptr);
    on_change_(*node);
  }
}

void ClusterState::RemovePod(const std::string& uid, bool has_ended, Instant now) {
  const auto bound = bound_.extract(uid);
  const auto unbound = unbound_.find(uid);
  TrackedNode* node = bound ? bound.mapped() : nullptr;
  if (unbound != unbound_.end()) node = FindNode(unbound->second.assumed_on);
  if (node != nullptr) node->RemovePod(uid, has_ended, now);
  RemoveUnbound(uid);
  if (node != nullptr) on_change_(*node);
}

void ClusterState::NoteUnbound(const UnboundPod& pod, Instant now) {
  if (!bound_.contains(pod.uid) && !unbound_.contains(pod.uid)) SetUnbound(pod, now);
}

const UnboundPod* ClusterState::FindUnbound(const std::string& uid) const {
  const auto found = unbound_.find(uid);
  return found == unbound_.end() ? nullptr : &found->second.pod;
}

const TrackedNode* ClusterState::NodeOfPod(const std::string& uid) const {
  const auto found = bound_.find(uid);
  return found == bound_.end() ? nullptr : found->second;
}

TrackedNode* ClusterState::FindNode(const std::string& name) {
  const auto found = nodes_.find(name);
  return found == nodes_.end() ? nullptr : found->second.get();
}

bool ClusterState::IsInFlight(const std::string& uid) {
  const auto known = unbound_.find(uid);
  const TrackedNode* const node = known == unbound_.end() ? nullptr : FindNode(known->second.assumed_on);
  return node != nullptr && node->HasInFlight(uid);
}

void ClusterState::Assume(const std::string& uid, TrackedNode& node, Instant now) {
  Unbound& known = unbound_.at(uid);
  known.assumed_on = node.name();
  node.Assume(*known.pod.pod, now);
}

void ClusterState::Forget(const std::string& uid) {
  const auto known = unbound_.find(uid);
  if (known == unbound_.end()) return;
  TrackedNode* const node = FindNode(std::exchange(known->second.assumed_on, ""));
  if (node != nullptr && node->Forget(uid)) on_change_(*node);
}

void ClusterState::Age(Instant now, bool watches_are_current) {
  const auto is_gone = [&](const std::string& /*uid*/, const Unbound& one) {
    return watches_are_current && one.unconfirmed_since && now - *one.unconfirmed_since > kLongestUnconfirmed;
  };
  for (const std::string& uid : KeysWhere(unbound_, is_gone)) RemoveUnbound(uid);
  std::erase_if(nodes_, [&](const auto& entry) {
    TrackedNode& node = *entry.second;
    if (node.Age(now, watches_are_current)) on_change_(node);
    if (node.empty()) spare_numbers_.push_back(node.number());
    return node.empty();
  });
}

void ClusterState::ForEachNode(const std::function<void(TrackedNode&)>& visit) {
  for (const auto& [name, node] : nodes_) visit(*node);
}

void ClusterState::ForEachUnbound(const std::function<void(const UnboundPod&)>& visit) const {
  for (const auto& [uid, one] : unbound_) visit(one.pod);
}

}  // namespace extender
