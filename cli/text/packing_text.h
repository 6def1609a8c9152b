// Pieces that the texts of an estimate and of a plan share.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/text/page.h"
#include "estimator/packing/node_kind.h"

namespace cli {

inline constexpr size_t kLinesShown = 20;

using ItemLists = std::vector<const std::vector<estimator::Item>*>;

// The rest give way to a line that counts them.
std::vector<std::string> FirstOf(std::vector<std::string> texts, size_t shown);

// "3 x shop/web, 1 x shop/db"
std::string PodsText(std::span<const estimator::Item> items, const std::vector<estimator::Placement>& pods);

// Each preference that was given up once, with the workloads that had it.
std::vector<std::string> GivenUpLines(const ItemLists& lists);

void AddPriceOfPreferences(std::optional<int64_t> nodes_without, Page& page);
// The pods that are left out, what is to be said of the workloads, and the caveats.
void AddFindings(const std::vector<estimator::Unplaced>& unplaced, const ItemLists& lists,
                 const std::vector<estimator::Caveat>& caveats, Page& page);
// Which pods its nodes get, under that heading, and how much of them is used. It must have nodes.
void AddNodesOfKind(const estimator::NodeKind& kind, std::span<const estimator::Item> items, const std::string& heading,
                    Page& page);

}  // namespace cli
