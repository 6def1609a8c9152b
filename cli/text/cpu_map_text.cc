#include "cli/text/cpu_map_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>
#include <vector>

#include "cli/text/nodes_text.h"
#include "cli/text/styled.h"
#include "fleet/vacancy/holders.h"

namespace cli {
namespace {

using topology::CpuId;
using topology::CpuSet;

constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
constexpr size_t kMapColumns = 64;

// All marks of a map have one width, which grows with the number of pods.
class Marks {
 public:
  explicit Marks(const std::vector<fleet::PodHolding>& holdings) {
    const auto with_cpus =
        static_cast<size_t>(std::ranges::count_if(holdings, [](const auto& one) { return !one.cpus.empty(); }));
    for (size_t capacity = kLetters.size(); capacity < with_cpus; capacity *= kLetters.size()) ++width_;
    for (size_t pod = 0; pod < holdings.size(); ++pod) {
      for (const CpuId cpu : holdings[pod].cpus) holders_[cpu] = pod;
    }
  }

  Styled OfPod(size_t pod) const {
    static constexpr std::array kColours = {Colour::kCyan, Colour::kMagenta, Colour::kYellow, Colour::kBlue,
                                            Colour::kRed};
    std::string mark(width_, ' ');
    for (size_t place = width_, rest = pod; place > 0; rest /= kLetters.size())
      mark[--place] = kLetters[rest % kLetters.size()];
    return {mark, kColours.at(pod % kColours.size())};
  }

  Styled OfCpu(CpuId cpu, const estimator::NodeModel& model) const {
    if (const auto holder = holders_.find(cpu); holder != holders_.end()) return OfPod(holder->second);
    if (model.state.free.cpus.Contains(cpu)) return {std::string(width_, '.'), Colour::kGreen};
    return {std::string(width_, model.snapshot.kubelet->allocatable_cpus.Contains(cpu) ? '?' : '#'), Colour::kDim};
  }

 private:
  size_t width_ = 1;
  std::map<CpuId, size_t> holders_;
};

// Each line starts with the first CPU of its first core.
void AddCores(const estimator::NodeModel& model, const CpuSet& cpus, const Marks& marks, Page& page) {
  Styled line;
  const auto end_line = [&] {
    if (line.width() > 0) page.Paragraph({}, std::exchange(line, {}), std::string(9, ' '));
  };
  for (const CpuSet& core : model.snapshot.machine->cores) {
    if (!cpus.Contains(core.front())) continue;
    if (line.width() == 0) line.Add(fmt::format("  {:>5} ", core.front()), Colour::kDim);
    line.Add(" ");
    for (const CpuId cpu : core) line.Join(marks.OfCpu(cpu, model));
    if (line.width() > kMapColumns) end_line();
  }
  end_line();
}

void AddHolders(const std::vector<fleet::PodHolding>& holdings, const Marks& marks, Page& page) {
  std::vector<std::vector<Styled>> rows(1);
  for (const char* heading : {"", "POD", "CPUS", "MEMORY ON NUMA", "HOLDS"})
    rows.front().emplace_back(heading, Colour::kBold);
  for (size_t pod = 0; pod < holdings.size(); ++pod) {
    const fleet::PodHolding& one = holdings[pod];
    rows.push_back({one.cpus.empty() ? Styled() : marks.OfPod(pod), one.pod, one.cpus.ToString(),
                    one.memory_nodes.ToString(), AmountsText(one.amounts)});
  }
  page.Table(WithoutEmptyColumns(std::move(rows)), 2);
}

}  // namespace

void AddCpuMap(const estimator::NodeModel& model, const fleet::Vacancy& vacancy, Page& page) {
  const std::vector<fleet::PodHolding> holdings = fleet::HoldingsOn(model);
  const Marks marks(holdings);
  page.Line("");
  page.Line(fmt::format("The topology policy is {}, in {} scope.", vacancy.policy, vacancy.scope));
  for (size_t node = 0; node < vacancy.numa_nodes.size(); ++node) {
    const fleet::NumaVacancy& numa = vacancy.numa_nodes[node];
    const CpuSet& cpus = model.managers.numa_cpus[node];
    Styled heading(fmt::format("NUMA {}", numa.id), Colour::kBold);
    heading.Add(cpus.empty() ? "  no CPUs" : "  CPUs " + cpus.ToString());
    if (!numa.stock.free.empty()) heading.Add("  free: " + AmountsText(numa.stock.free));
    page.Line("");
    page.Line(heading);
    if (vacancy.pins_cpus) AddCores(model, cpus, marks, page);
  }
  page.Line("");
  if (vacancy.pins_cpus) {
    page.Line("Each group is a core, and a letter is the pod that holds the CPU.");
    page.Line("Other CPUs are free (.), reserved (#), or held by no known pod (?).");
    page.Line("");
  }
  if (holdings.empty()) {
    page.Line("No pod holds anything.", 2);
  } else {
    AddHolders(holdings, marks, page);
  }
}

}  // namespace cli
