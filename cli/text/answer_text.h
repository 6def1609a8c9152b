// Pieces that the texts of several commands share.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/text/page.h"
#include "estimator/fit/eviction.h"
#include "estimator/fit/intent.h"
#include "estimator/fit/relaxation.h"
#include "estimator/manifests/workloads.h"

namespace cli {

// When an answer is shown, and whether its node has just been asked.
struct Moment {
  WallTime now;
  bool is_live = false;
};

// "live", "as of 3 minutes ago", or "a template".
std::string AgeText(std::optional<WallTime> read_at, Moment moment);
std::string PreferenceText(const estimator::Preference& preference);
// The objects whose pods are missing from the answer go at its top, and the others at its end.
void AddNotCounted(const std::vector<estimator::PassedOver>& objects, Page& page);
void AddPassedOver(const std::vector<estimator::PassedOver>& objects, Page& page);

// What follows "Fits" in a headline, such as ", but not pinned". Empty if all pods are as their authors meant.
class ButClause {
 public:
  void Add(const kube::Pod& pod, const estimator::Shortcomings& found);
  std::string Text() const;

 private:
  bool is_unpinned_ = false;
  bool may_be_split_ = false;
  bool is_split_ = false;
};

// Whether that is worth saying: it is not pinned, and looks meant to be.
bool IsUnpinnedByMistake(const kube::Pod& pod, const estimator::Shortcomings& found);
// A sentence for that, and one if it is split. Each names the workload.
std::vector<std::string> ShortcomingNotes(const estimator::Workload& workload, const estimator::Shortcomings& found);
// The running pods that a kubelet would reject under another policy, each as it is to be shown.
void AddNotAdmittedAgain(const std::vector<std::string>& pods, Page& page);

// "node-1, node-2, node-3 and 7 more"
std::string SomeNames(const std::vector<std::string>& names, size_t most = 3);

using NodesByText = std::map<std::string, std::vector<std::string>>;
// A line for each text, which names the nodes that it is about unless they are all `node_count`.
void AddSharedNotes(const NodesByText& notes, size_t node_count, Page& page);

// The victims, and the notes.
void AddVictims(const estimator::EvictionAdvice& advice, Page& page);

}  // namespace cli
