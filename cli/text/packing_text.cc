#include "cli/text/packing_text.h"

#include <fmt/format.h>

#include <map>

#include "cli/text/answer_text.h"
#include "estimator/fit/explanation_text.h"

namespace cli {
namespace {

using estimator::Item;
using estimator::NodeKind;
using estimator::PlannedNodes;
using Texts = std::vector<std::string>;

constexpr size_t kNamesShown = 4;

std::string FirstNames(Texts names) { return fmt::to_string(fmt::join(FirstOf(std::move(names), kNamesShown), ", ")); }

Texts GivenUpTexts(const Item& item) {
  Texts texts;
  for (const estimator::Preference& preference : item.GivenUp()) texts.push_back(PreferenceText(preference));
  for (const kube::Taint& taint : item.tolerated) texts.push_back("avoiding the taint " + kube::ToString(taint));
  return texts;
}

// Each remark once, with the workloads that it is about.
template <typename RemarksOf>
Texts Remarks(const ItemLists& lists, const RemarksOf& remarks_of) {
  std::map<std::string, Texts> titles;
  for (const std::vector<Item>* items : lists) {
    for (const Item& item : *items) {
      for (const std::string& remark : remarks_of(item)) titles[remark].push_back(item.workload.Title());
    }
  }
  Texts lines;
  for (auto& [remark, of] : titles) lines.push_back(fmt::format("{} ({})", remark, FirstNames(std::move(of))));
  return FirstOf(std::move(lines), kLinesShown);
}

void AddPodsOnEach(const NodeKind& kind, std::span<const Item> items, const std::string& heading, Page& page) {
  std::vector<Page::Row> rows = {{heading, "PODS ON EACH"}};
  for (const PlannedNodes& nodes : kind.plan) {
    if (rows.size() > kLinesShown) {
      rows.push_back({fmt::format("{} to {}", nodes.first, kind.nodes), "see -o json"});
      break;
    }
    rows.push_back({nodes.count == 1 ? std::to_string(nodes.first)
                                     : fmt::format("{} to {}", nodes.first, nodes.first + nodes.count - 1),
                    nodes.pods.empty() ? "none: spare" : PodsText(items, nodes.pods)});
  }
  Texts everywhere;
  for (const estimator::Resident& resident : kind.model->residents) everywhere.push_back(resident.name);
  for (const Item& item : kind.daemon_sets) everywhere.push_back(item.workload.pod->FullName());
  if (!everywhere.empty()) rows.push_back({"all", FirstNames(std::move(everywhere))});
  page.Line("");
  page.Table(rows, 2);
}

// The mean over the nodes, since their sum can overflow.
template <typename UsesOf>
void AddUseRows(const NodeKind& kind, const std::string& place, const UsesOf& uses_of, std::vector<Page::Row>& rows) {
  const std::vector<estimator::Use>& first = uses_of(kind.plan.front().usage);
  for (size_t i = 0; i < first.size(); ++i) {
    const auto percent = [&](int64_t estimator::Use::* part) {
      double sum = 0;
      for (const PlannedNodes& nodes : kind.plan)
        sum += static_cast<double>(uses_of(nodes.usage)[i].*part) * static_cast<double>(nodes.count);
      return fmt::format("{:.0f}%",
                         100 * sum / static_cast<double>(kind.nodes) / static_cast<double>(first[i].allocatable));
    };
    rows.push_back({i == 0 ? place : "", first[i].resource,
                    estimator::AmountText(first[i].resource, first[i].allocatable), percent(&estimator::Use::used),
                    percent(&estimator::Use::stranded)});
  }
}

void AddUse(const NodeKind& kind, Page& page) {
  std::vector<Page::Row> rows = {{"ON AVERAGE", "RESOURCE", "ALLOCATABLE", "USED", "STRANDED"}};
  AddUseRows(kind, "the node", [](const estimator::Usage& usage) -> const auto& { return usage.node; }, rows);
  const std::vector<topology::NumaId>& ids = kind.model->managers.numa_ids;
  for (size_t i = 0; ids.size() > 1 && i < ids.size(); ++i) {
    AddUseRows(
        kind, fmt::format("NUMA {}", ids[i]),
        [i](const estimator::Usage& usage) -> const auto& { return usage.numa[i]; }, rows);
  }
  page.Line("");
  page.Table(rows, 2);
}

}  // namespace

Texts FirstOf(Texts texts, size_t shown) {
  if (texts.size() <= shown + 1) return texts;
  texts[shown] = fmt::format("{} more (see -o json)", texts.size() - shown);
  texts.resize(shown + 1);
  return texts;
}

std::string PodsText(std::span<const Item> items, const std::vector<estimator::Placement>& pods) {
  Texts texts;
  for (const estimator::Placement& some : Merged(pods))
    texts.push_back(fmt::format("{} x {}", some.count, items[some.item].pod().FullName()));
  return FirstNames(std::move(texts));
}

Texts GivenUpLines(const ItemLists& lists) { return Remarks(lists, GivenUpTexts); }

void AddPriceOfPreferences(std::optional<int64_t> nodes_without, Page& page) {
  if (nodes_without)
    page.Field("Preferences",
               {fmt::format("are met; without them, {} would be enough", Counted(*nodes_without, "node"))});
}

void AddFindings(const std::vector<estimator::Unplaced>& unplaced, const ItemLists& lists,
                 const std::vector<estimator::Caveat>& caveats, Page& page) {
  Texts left_out;
  for (const estimator::Unplaced& one : unplaced)
    left_out.push_back(fmt::format("{} x {}: {}", one.count, one.workload.Title(), one.reason));
  page.Field("Unplaced", FirstOf(std::move(left_out), kLinesShown));
  Texts unmet = GivenUpLines(lists);
  for (std::string& line : unmet) line.insert(0, "unmet: ");
  page.Field("Preferences", unmet);
  page.Field("Not evaluated", Remarks(lists, [](const Item& item) { return TextsOf(item.workload.not_evaluated); }));
  page.Field("Warning", Remarks(lists, [](const Item& item) { return item.workload.warnings; }));
  page.Field("Caveat", FirstOf(TextsOf(caveats), kLinesShown));
}

void AddNodesOfKind(const NodeKind& kind, std::span<const Item> items, const std::string& heading, Page& page) {
  AddPodsOnEach(kind, items, heading, page);
  if (!kind.plan.front().pods.empty()) AddUse(kind, page);
}

}  // namespace cli
