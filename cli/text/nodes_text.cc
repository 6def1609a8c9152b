#include "cli/text/nodes_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <tuple>

#include "cli/text/answer_text.h"
#include "cli/text/cpu_map_text.h"
#include "cli/text/styled.h"

namespace cli {
namespace {

using fleet::Vacancy;

int64_t BarCells(size_t numa_nodes) {
  if (numa_nodes <= 2) return 8;
  return numa_nodes <= 4 ? 4 : 2;
}

// A NUMA node that has any CPU free, or any pinned, never looks full or empty.
Styled Bar(const fleet::NumaVacancy& numa, int64_t cells) {
  const int64_t all = numa.stock.allocatable.at(kube::kCpu);
  const int64_t free = std::min(numa.stock.free.at(kube::kCpu), all);
  int64_t taken = (((all - free) * cells) + (all / 2)) / all;
  taken = std::clamp<int64_t>(taken, free < all ? 1 : 0, free > 0 ? cells - 1 : cells);
  Colour colour = 2 * free >= all ? Colour::kGreen : Colour::kYellow;
  if (5 * free < all) colour = Colour::kRed;
  Styled bar;
  return bar.Add(fmt::format("{:█<{}}", "", taken), colour)
      .Add(fmt::format("{:░<{}}", "", cells - taken), Colour::kDim)
      .Add(fmt::format(" {:<2}", numa.free_cpus.size()));
}

Styled Bars(const Vacancy& vacancy, int64_t cells) {
  if (!vacancy.pins_cpus) return {"pins no CPUs", Colour::kDim};
  Styled bars;
  for (const fleet::NumaVacancy& numa : vacancy.numa_nodes) {
    if (numa.stock.allocatable.at(kube::kCpu) > 0) bars.Add(bars.width() > 0 ? " " : "").Join(Bar(numa, cells));
  }
  return bars;
}

std::string ShortName(const std::string& resource) {
  return resource.substr(kube::IsHugepages(resource) ? resource.find('-') + 1 : 0);
}

// "7/8", or "2Mi: 1Gi/2Gi, 1Gi: 0/4Gi" where the column has several.
std::string FreeOfAll(const fleet::Stock& stock, const std::function<bool(std::string_view)>& in_column, bool named) {
  std::vector<std::string> parts;
  for (const auto& [resource, all] : stock.allocatable) {
    if (!in_column(resource)) continue;
    const int64_t free = stock.free.at(resource);
    // To a tenth, since millicores make the column wide and say little here.
    const auto text = [&, &name = resource](int64_t amount) {
      if (name != kube::kCpu) return estimator::AmountText(name, amount);
      const int64_t tenths = amount / 100;
      return tenths % 10 == 0 ? fmt::to_string(tenths / 10) : fmt::format("{}.{}", tenths / 10, tenths % 10);
    };
    parts.push_back(fmt::format("{}{}/{}", named ? ShortName(resource) + ": " : "", text(free), text(all)));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::vector<Styled> StockCells(const fleet::Stock& stock) {
  return {FreeOfAll(
              stock, [](std::string_view name) { return name == kube::kCpu; }, false),
          FreeOfAll(
              stock, [](std::string_view name) { return name == kube::kMemory; }, false),
          FreeOfAll(stock, kube::IsHugepages, true), FreeOfAll(stock, kube::IsExtended, true)};
}

Styled LargestCell(const Vacancy& vacancy) {
  if (!vacancy.pins_cpus) return {"-"};
  if (!vacancy.largest) return {"none", Colour::kRed};
  return fmt::format("{}, {}", Counted(vacancy.largest->cpus, "CPU"),
                     estimator::AmountText(kube::kMemory, vacancy.largest->memory));
}

Styled StrandedCell(const fleet::Amounts& stranded) {
  return stranded.empty() ? Styled("-") : Styled(AmountsText(stranded), Colour::kYellow);
}

std::vector<Styled> RowOf(const Vacancy& vacancy, int64_t cells) {
  if (!vacancy.unknown.empty()) return {vacancy.name, {"unknown: " + vacancy.unknown.Text(), Colour::kYellow}};
  std::vector<Styled> row = {Styled(vacancy.name).Add(vacancy.cordoned ? " (cordoned)" : "", Colour::kYellow),
                             Bars(vacancy, cells)};
  std::ranges::copy(StockCells(vacancy.stock), std::back_inserter(row));
  row.push_back(LargestCell(vacancy));
  row.push_back(StrandedCell(vacancy.stranded));
  return row;
}

std::vector<Styled> TotalsRow(const fleet::FleetVacancy& all) {
  const auto known = std::ranges::count(all.nodes, Problem(), &Vacancy::unknown);
  const std::string nodes =
      known == std::ssize(all.nodes) ? Counted(known, "node") : fmt::format("{} of {} nodes", known, all.nodes.size());
  std::vector<Styled> row = {{"TOTAL", Colour::kBold}, nodes};
  if (known == 0) return row;
  std::ranges::copy(StockCells(all.stock), std::back_inserter(row));
  const Vacancy& roomiest = *std::ranges::max_element(all.nodes, {}, [](const Vacancy& one) {
    return one.largest ? std::tuple(true, one.largest->cpus, one.largest->memory)
                       : std::tuple(one.pins_cpus, int64_t{0}, int64_t{0});
  });
  row.push_back(LargestCell(roomiest));
  row.push_back(StrandedCell(all.stranded));
  return row;
}

}  // namespace

std::string AmountsText(const fleet::Amounts& amounts) {
  std::vector<std::string> parts;
  for (const auto& [resource, amount] : amounts)
    parts.push_back(resource + " " + estimator::AmountText(resource, amount));
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string NodesText(const fleet::FleetVacancy& all, Screen screen) {
  std::vector<std::vector<Styled>> rows(1);
  for (const char* heading :
       {"NODE", "FREE CPUS BY NUMA NODE", "CPU", "MEMORY", "HUGEPAGES", "DEVICES", "LARGEST PINNED POD", "STRANDED"})
    rows.front().emplace_back(heading, Colour::kBold);
  NodesByText caveats;
  for (const Vacancy& vacancy : all.nodes) {
    rows.push_back(RowOf(vacancy, BarCells(vacancy.numa_nodes.size())));
    for (const estimator::Caveat& caveat : vacancy.caveats) caveats["Caveat: " + caveat.text].push_back(vacancy.name);
  }
  if (!all.only) rows.push_back(TotalsRow(all));
  Page page(screen);
  page.Table(WithoutEmptyColumns(std::move(rows)));
  if (!all.stock.allocatable.empty()) {
    page.Line("");
    page.Line("A bar's solid part is pinned. Amounts are free/allocatable.");
    if (!all.stranded.empty()) page.Line("What is stranded is free, but no further pinned pod can reach it.");
  }
  AddSharedNotes(caveats, all.nodes.size(), page);
  for (const std::string& note : all.notes) page.Line("Note: " + note);
  if (all.only && all.only->known()) AddCpuMap(*all.only->model, all.nodes.front(), page);
  return page.text();
}

}  // namespace cli
