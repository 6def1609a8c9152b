#include "agent/rejection_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace agent {
namespace {

constexpr size_t kGroupsInSummary = 10;
constexpr Duration kTimeToExplain(100);
// The API server has dropped the Event by then, with its default --event-ttl.
constexpr auto kGroupLifetime = std::chrono::hours(1);

// 1, 2, 4 and 8 s, and then 10.
Duration PauseAfter(int times_told) {
  return std::min(Duration(500) * (1 << std::min(times_told, 5)), Duration(10'000));
}

}  // namespace

void RejectionLog::TakeOver(RejectionLog& before) {
  counted_ = std::move(before.counted_);
  by_reason_ = std::move(before.by_reason_);
  groups_ = std::move(before.groups_);
  timer_ = loop_.After({}, [this] { TellWhatIsDue(); });
}

bool RejectionLog::Observe(const snapshot::Snapshot& snapshot) {
  const Health* pods = HealthOf(snapshot, snapshot::Source::kPods);
  if (pods != nullptr && !pods->last_success) return false;
  std::set<std::string> rejected;
  bool any_new = false;
  for (const auto& pod : snapshot.pods) {
    if (pod->rejection.empty()) continue;
    rejected.insert(pod->uid);
    if (!counted_ || counted_->contains(pod->uid)) continue;
    Count(*pod, snapshot);
    any_new = true;
  }
  counted_ = std::move(rejected);
  if (any_new) TellWhatIsDue();
  return any_new;
}

std::list<RejectionLog::Group>::iterator RejectionLog::Find(const kube::Pod& pod, const std::string& reason) {
  const std::string owner = pod.Owner();
  return std::ranges::find_if(groups_, [&](const Group& group) {
    return group.event.owner == owner && group.event.name_space == pod.name_space && group.event.reason == reason;
  });
}

void RejectionLog::Count(const kube::Pod& pod, const snapshot::Snapshot& snapshot) {
  // A reason may name any resource that a pod asks for.
  const bool has_room = by_reason_.size() < kMostReasons || by_reason_.contains(pod.rejection);
  ++by_reason_[has_room ? pod.rejection : "Other"];

  std::erase_if(groups_, [&](const Group& group) { return snapshot.taken - group.event.last > kGroupLifetime; });
  if (const auto known = Find(pod, pod.rejection); known != groups_.end()) {
    groups_.splice(groups_.begin(), groups_, known);
  } else {
    if (groups_.size() == kMostGroups) groups_.pop_back();
    groups_.emplace_front().event = {.name_space = pod.name_space,
                                     .owner = pod.Owner(),
                                     .reason = pod.rejection,
                                     .node = snapshot.node_name,
                                     .pod = pod.name,
                                     .first = snapshot.taken};
  }
  Group& group = groups_.front();
  ++group.event.count;
  group.event.last = snapshot.taken;
  const bool had_news = std::exchange(group.has_news, true);
  // After a pause, the Event should not go out a moment before this pod's account has come.
  const Instant now = loop_.Now();
  if (!had_news && group.times_told > 0) group.quiet_until = std::max(group.quiet_until, now + kTimeToExplain);
}

void RejectionLog::Explain(const kube::Pod& pod, const std::string& reason, Account account) {
  const auto group = Find(pod, reason);
  if (group == groups_.end()) return;
  group->event.pod = pod.name;
  group->event.pod_uid = pod.uid;
  group->event.explanation = std::move(account.explanation);
  group->log_line = std::move(account.log_line);
  group->severity = account.severity;
  group->has_news = true;
  TellWhatIsDue();
}

void RejectionLog::TellWhatIsDue() {
  const Instant now = loop_.Now();
  std::optional<Duration> next;
  for (Group& group : groups_ | std::views::reverse) {
    if (!group.has_news || group.log_line.empty()) continue;
    const Duration wait = std::max(std::chrono::ceil<Duration>(group.quiet_until - now), all_groups_.Wait(now));
    if (wait <= Duration::zero()) {
      Tell(group, now);
    } else {
      next = std::min(next.value_or(wait), wait);
    }
  }
  timer_ = next ? loop_.After(*next, [this] { TellWhatIsDue(); }) : nullptr;
}

void RejectionLog::Tell(Group& group, Instant now) {
  const kube::RejectionEvent& event = group.event;
  Log(group.severity,
      group.log_line + (event.count > 1 ? fmt::format(" ({} pods of {} so far)", event.count, event.owner) : ""));
  all_groups_.Count(now);
  group.has_news = false;
  group.quiet_until = now + PauseAfter(++group.times_told);
  tell_(event, group.times_told == 1);
}

RejectionSummary RejectionLog::Summary() const {
  RejectionSummary summary{.by_reason = by_reason_};
  for (const Group& group : groups_ | std::views::take(kGroupsInSummary)) summary.last.push_back(group.event);
  return summary;
}

}  // namespace agent
