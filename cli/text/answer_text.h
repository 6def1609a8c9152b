// Pieces that the texts of several commands share.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/text/page.h"
#include "estimator/fit/eviction.h"
#include "estimator/fit/relaxation.h"
#include "estimator/manifests/workloads.h"

namespace cli {

// "3.2 s old", or "imagined".
std::string AgeText(std::optional<WallTime> read_at, WallTime now);
std::string PreferenceText(const estimator::Preference& preference);
// The objects whose pods are missing from the answer go at its top, and the others at its end.
void AddNotCounted(const std::vector<estimator::PassedOver>& objects, Page& page);
void AddPassedOver(const std::vector<estimator::PassedOver>& objects, Page& page);

// "node-1, node-2, node-3 and 7 more"
std::string SomeNames(const std::vector<std::string>& names, size_t most = 3);

using NodesByText = std::map<std::string, std::vector<std::string>>;
// A line for each text, which names the nodes that it is about unless they are all `node_count`.
void AddSharedNotes(const NodesByText& notes, size_t node_count, Page& page);

// The victims, and the notes.
void AddVictims(const estimator::EvictionAdvice& advice, Page& page);

}  // namespace cli
