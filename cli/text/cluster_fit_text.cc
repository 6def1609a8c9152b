#include "cli/text/cluster_fit_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "cli/text/answer_text.h"
#include "estimator/fit/explanation_text.h"

namespace cli {
namespace {

using estimator::Conclusion;
using fleet::ClusterFit;
using fleet::Prospect;

constexpr size_t kFittingRows = 20;
constexpr size_t kReasonsShown = 20;

std::vector<std::string> NamesOf(const ClusterFit& fit, const std::vector<size_t>& nodes) {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const size_t node : nodes) names.push_back(fit.nodes[node].name);
  return names;
}

// "3 node(s) have no NUMA node with 6 free CPUs: a, b, c", the commonest reason first.
void AddReasons(const ClusterFit& fit, const fleet::NodesByReason& reasons, Page& page) {
  std::vector<const fleet::NodesByReason::value_type*> ordered;
  for (const auto& entry : reasons) ordered.push_back(&entry);
  std::ranges::stable_sort(ordered, std::greater(), [](const auto* entry) { return entry->second.size(); });
  for (size_t i = 0; i < std::min(ordered.size(), kReasonsShown); ++i) {
    const auto& [reason, nodes] = *ordered[i];
    page.Line(fmt::format("{} {}{}", nodes.size(), reason.starts_with("node(s)") ? "" : "node(s): ", reason), 2);
    page.Line(SomeNames(NamesOf(fit, nodes)), 6);
  }
  if (ordered.size() > kReasonsShown)
    page.Line(fmt::format("and {} more reasons; -o json lists them all", ordered.size() - kReasonsShown), 2);
}

void AddFittingNodes(const ClusterFit& fit, size_t workload, Page& page) {
  std::vector<size_t> nodes = fit.NodesWhere(workload, Conclusion::kFits);
  if (nodes.empty()) return;
  const auto& placed = fit.placement.workloads[workload].replicas;
  const auto placed_on = [&](size_t node) { return placed.contains(node) ? placed.at(node) : 0; };
  std::ranges::stable_sort(nodes, std::greater(), [&](size_t node) {
    return std::pair(placed_on(node), fit.fits[node].prospects[workload].replicas);
  });
  std::vector<Page::Row> rows = {{"NODE", "PLACED", "ROOM FOR", "NEXT POD'S CPUS", "ITS MEMORY", "ITS DEVICES"}};
  for (size_t i = 0; i < std::min(nodes.size(), kFittingRows); ++i) {
    const Prospect& prospect = fit.fits[nodes[i]].prospects[workload];
    rows.push_back({fit.nodes[nodes[i]].name, fmt::to_string(placed_on(nodes[i])),
                    fmt::format("{}{}", prospect.replicas_exact ? "" : "about ", prospect.replicas),
                    prospect.cpus.empty() ? "shared" : prospect.cpus.ToString(),
                    prospect.memory_nodes.empty() ? "not pinned" : "NUMA " + prospect.memory_nodes.ToString(),
                    prospect.device_nodes.empty()
                        ? ""
                        : fmt::format("{}NUMA {}", prospect.devices_at_random ? "any of " : "",
                                      prospect.device_nodes.ToString())});
  }
  page.Line("");
  page.Table(WithoutEmptyColumns(std::move(rows)), 2);
  if (nodes.size() > kFittingRows)
    page.Line(fmt::format("and {} more; -o json lists them all", nodes.size() - kFittingRows), 2);
}

// Those that would not take the pod alone.
void AddNodesOpenedByOthers(const ClusterFit& fit, size_t workload, Page& page) {
  std::vector<std::string> places;
  for (const auto& [node, replicas] : fit.placement.workloads[workload].replicas) {
    if (fit.fits[node].prospects[workload].conclusion != Conclusion::kFits)
      places.push_back(fmt::format("{} ({})", fit.nodes[node].name, Counted(replicas, "pod")));
  }
  if (places.empty()) return;
  page.Line("");
  page.Line(fmt::format("{} node(s) take it only once the other pods of this input are placed", places.size()), 2);
  page.Line(SomeNames(places), 6);
}

void AddOtherNodes(const ClusterFit& fit, size_t workload, Page& page) {
  fleet::NodesByReason refusing;
  fleet::NodesByReason unknown;
  for (size_t node = 0; node < fit.nodes.size(); ++node) {
    const fleet::Outline& outline = fit.nodes[node];
    if (!outline.selected || fit.placement.workloads[workload].replicas.contains(node)) continue;
    if (!outline.is_candidate()) {
      unknown["node(s) are unknown: " + outline.unknown.Text()].push_back(node);
    } else if (const Prospect& prospect = fit.fits[node].prospects[workload];
               prospect.conclusion != Conclusion::kFits) {
      refusing[prospect.reason].push_back(node);
    }
  }
  if (!refusing.empty() || !unknown.empty()) page.Line("");
  AddReasons(fit, refusing, page);
  AddReasons(fit, unknown, page);
}

void AddNearestMisses(const ClusterFit& fit, size_t workload, Page& page) {
  const std::vector<size_t> misses = fit.NearestMisses(workload);
  if (misses.empty()) return;
  page.Line("");
  page.Line("Nearest misses:", 2);
  for (const size_t node : misses) {
    const Prospect& prospect = fit.fits[node].prospects[workload];
    page.Line(fmt::format("{} is {}", fit.nodes[node].name, prospect.details), 4);
    if (!prospect.would_fit_as.empty())
      page.Line(fmt::format("it would fit as {}", fmt::join(prospect.would_fit_as, " and ")), 6);
  }
}

// Unless the lists above say it already, as they do when nothing else has been placed.
void AddWhatStopsTheNext(const ClusterFit& fit, size_t workload, Page& page) {
  const fleet::WorkloadPlacement& placement = fit.placement.workloads[workload];
  if (placement.refused.empty() || (placement.placed == 0 && fit.NodesWhere(workload, Conclusion::kFits).empty()))
    return;
  page.Line("");
  page.Line(placement.on_each_node ? "Where it gets no pod:" : "Once those are placed, no node has room for the next:",
            2);
  AddReasons(fit, placement.refused, page);
}

// For one pod, the nearest misses have said it already.
void AddSuggestion(const ClusterFit& fit, size_t workload, Page& page) {
  if (!fit.suggestion || fit.suggestion->workload != workload) return;
  const std::vector<std::string> sizes =
      estimator::SuggestionLines(*fit.input.workloads[workload].pod, fit.suggestion->pod);
  const int64_t wanted = fit.placement.workloads[workload].wanted;
  const auto says_the_same = [&](size_t node) { return fit.fits[node].prospects[workload].would_fit_as == sizes; };
  if (wanted == 1 && std::ranges::any_of(fit.NearestMisses(workload), says_the_same)) return;
  page.Line("");
  if (!sizes.empty())
    page.Line(fmt::format("{} would fit as {}", wanted == 1 ? "It" : fmt::format("The {} pods together", wanted),
                          fmt::join(sizes, " and ")),
              2);
  if (fit.suggestion->cut_short) page.Line("The search for a size that fits was cut short.", 2);
}

std::string ButTextOf(const ClusterFit& fit) {
  ButClause clause;
  for (size_t i = 0; i < fit.input.workloads.size(); ++i) {
    for (const auto& [node, found] : fit.placement.workloads[i].shortcomings)
      clause.Add(*fit.input.workloads[i].pod, found);
  }
  return clause.Text();
}

// Each on the nodes that get a pod of which it is true.
void AddShortcomings(const ClusterFit& fit, Page& page) {
  NodesByText notes;
  for (size_t i = 0; i < fit.input.workloads.size(); ++i) {
    for (const auto& [node, found] : fit.placement.workloads[i].shortcomings) {
      for (const std::string& note : ShortcomingNotes(fit.input.workloads[i], found))
        notes[note].push_back(fit.nodes[node].name);
    }
  }
  if (!notes.empty()) page.Line("");
  for (const auto& [note, nodes] : notes) page.Line(fmt::format("{} (on {})", note, SomeNames(nodes)));
}

std::vector<std::string> NotAdmittedAgainLines(const ClusterFit& fit) {
  std::vector<std::string> lines;
  for (size_t node = 0; node < fit.nodes.size(); ++node) {
    for (const std::string& pod : fit.fits[node].not_admitted_again)
      lines.push_back(fmt::format("{} on {}", pod, fit.nodes[node].name));
  }
  return lines;
}

std::string HeadlineOf(const ClusterFit& fit) {
  if (fit.conclusion() == Conclusion::kDoesNotFit) return "Does not fit.";
  if (fit.conclusion() == Conclusion::kFits) {
    for (size_t i = 0; i < fit.input.workloads.size(); ++i) {
      const bool runs = std::ranges::any_of(fit.nodes, [&](const fleet::Outline& node) { return node.Runs(i); });
      if (fit.placement.workloads[i].on_each_node && fit.placement.workloads[i].wanted == 0 && !runs)
        return fmt::format("Fits, but {} selects no node, and so gets no pod.", fit.input.workloads[i].Title());
    }
    return fmt::format("Fits{}: every wanted replica has a place.{}", ButTextOf(fit),
                       fit.IsFullyEvaluated() ? "" : " Not everything could be checked.");
  }
  if (std::ranges::none_of(fit.nodes, &fleet::Outline::is_candidate))
    return "Unknown whether it fits: no node could be judged.";
  return "Unknown whether it fits: the nodes that could be judged have no room for all of it.";
}

void AddClusterEviction(const ClusterFit& fit, Page& page) {
  if (!fit.eviction) return;
  const estimator::EvictionAdvice& advice = fit.eviction->advice;
  page.Line("");
  if (fit.eviction->node) {
    page.Line(fmt::format("Evicting {} from {} would make room for {}{}:", Counted(std::ssize(advice.victims), "pod"),
                          fit.nodes[*fit.eviction->node].name, fit.input.workloads[fit.eviction->workload].Title(),
                          advice.proven ? ", and no fewer would anywhere" : "; evicting fewer might be enough"));
  } else if (advice.proven) {
    page.Line("No eviction would let the pod in.");
  } else if (std::ranges::none_of(fit.nodes, &fleet::Outline::is_candidate)) {
    page.Line("No eviction was looked for.");
  } else {
    page.Line("No eviction that lets the pod in was found.");
  }
  AddVictims(advice, page);
}

}  // namespace

std::string FittingNodesText(const ClusterFit& fit, size_t workload) {
  const auto selected = std::ranges::count_if(fit.nodes, &fleet::Outline::selected);
  return fmt::format("{} of {} {}", fit.NodesWhere(workload, Conclusion::kFits).size(), selected,
                     selected == 1 ? "node fits" : "nodes fit");
}

void AddNodesOfWorkload(const ClusterFit& fit, size_t workload, Page& page) {
  AddFittingNodes(fit, workload, page);
  AddNodesOpenedByOthers(fit, workload, page);
  AddOtherNodes(fit, workload, page);
  AddNearestMisses(fit, workload, page);
  AddWhatStopsTheNext(fit, workload, page);
  AddSuggestion(fit, workload, page);
}

void AddEvictionAndNotes(const ClusterFit& fit, Page& page) {
  AddClusterEviction(fit, page);
  NodesByText notes;
  for (size_t node = 0; node < fit.nodes.size(); ++node) {
    const std::string& name = fit.nodes[node].name;
    for (const estimator::Caveat& caveat : fit.fits[node].caveats) notes["Caveat: " + caveat.text].push_back(name);
    for (size_t i = 0; i < fit.fits[node].prospects.size(); ++i) {
      const Prospect& prospect = fit.fits[node].prospects[i];
      const std::string title = fit.input.workloads[i].Title();
      for (const std::string& text : TextsOf(prospect.not_evaluated))
        notes[fmt::format("Not evaluated for {}: {}", title, text)].push_back(name);
      for (const std::string& text : prospect.warnings)
        notes[fmt::format("Warning for {}: {}", title, text)].push_back(name);
    }
  }
  if (!notes.empty() || !fit.caveats.empty() || !fit.notes.empty()) page.Line("");
  for (const estimator::Caveat& caveat : fit.caveats) {
    if (!notes.contains("Caveat: " + caveat.text)) page.Line("Caveat: " + caveat.text);
  }
  AddSharedNotes(notes, static_cast<size_t>(std::ranges::count_if(fit.nodes, &fleet::Outline::is_candidate)), page);
  for (const std::string& note : fit.notes) page.Line("Note: " + note);
}

std::string ClusterFitText(const ClusterFit& fit, Screen screen) {
  Page page(screen);
  page.Line(HeadlineOf(fit));
  AddNotCounted(fit.input.passed_over, page);
  for (size_t i = 0; i < fit.input.workloads.size(); ++i) {
    const fleet::WorkloadPlacement& placement = fit.placement.workloads[i];
    page.Line("");
    page.Line(fmt::format("{}: {}, {} of {} placed", fit.input.workloads[i].Title(), FittingNodesText(fit, i),
                          placement.placed, Counted(placement.wanted, "pod")));
    AddNodesOfWorkload(fit, i, page);
  }
  AddShortcomings(fit, page);
  if (fit.readmits) AddNotAdmittedAgain(NotAdmittedAgainLines(fit), page);
  AddEvictionAndNotes(fit, page);
  AddPassedOver(fit.input.passed_over, page);
  return page.text();
}

}  // namespace cli
