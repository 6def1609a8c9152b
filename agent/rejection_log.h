#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "agent/api/view.h"
#include "agent/log.h"
#include "io/pacing.h"
#include "kube/objects/rejection_event.h"

namespace agent {

// Counts the pods that the kubelet rejects, and tells of them in the log and in Events. A controller replaces a
// rejected pod at once, and may do so hundreds of times, so all of one owner and reason are told of together.
class RejectionLog {
 public:
  static constexpr size_t kMostGroups = 128;
  static constexpr size_t kMostReasons = 32;

  struct Account {
    std::string explanation;  // For the pod's own users.
    std::string log_line;
    Severity severity = Severity::kInfo;
  };

  // `tell` gets each Event that is due, and whether that is its first time.
  RejectionLog(io::Loop& loop, std::function<void(const kube::RejectionEvent&, bool first)> tell)
      : loop_(loop), tell_(std::move(tell)) {}

  // Goes on where `before` is, which must then be destroyed.
  void TakeOver(RejectionLog& before);
  // Takes each snapshot in turn. Returns whether it has counted any. Those in the first list of pods are not news.
  bool Observe(const snapshot::Snapshot& snapshot);
  // Of a pod that has been counted. A group is not told of until one of its pods has an account.
  void Explain(const kube::Pod& pod, const std::string& reason, Account account);

  RejectionSummary Summary() const;

 private:
  struct Group {
    kube::RejectionEvent event;
    std::string log_line;  // Empty until it has an account.
    Severity severity = Severity::kInfo;
    bool has_news = false;
    int times_told = 0;
    Instant quiet_until;
  };

  void Count(const kube::Pod& pod, const snapshot::Snapshot& snapshot);
  std::list<Group>::iterator Find(const kube::Pod& pod, const std::string& reason);
  void TellWhatIsDue();
  void Tell(Group& group, Instant now);

  io::Loop& loop_;
  std::function<void(const kube::RejectionEvent&, bool first)> tell_;
  std::optional<std::set<std::string>> counted_;  // The UIDs of the rejected pods that are still there.
  std::map<std::string, int64_t> by_reason_;
  std::list<Group> groups_;  // The one with the newest rejection first.
  io::RateLimit all_groups_{25, std::chrono::seconds(1)};
  io::Pending timer_;
};

}  // namespace agent
