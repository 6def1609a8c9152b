// What is free on a node and on each of its NUMA nodes, and how much of that a pinned pod could still have.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "estimator/node/caveats.h"
#include "fleet/fleet.h"

namespace fleet {

// By resource, in the estimator's units.
using Amounts = std::map<std::string, int64_t, std::less<>>;

struct Stock {
  Amounts allocatable;
  Amounts free;
};

struct NumaVacancy {
  topology::NumaId id{};
  Stock stock;  // Only of what a manager hands out. Free is what no pod has pinned.
  topology::CpuSet free_cpus;
};

// A Guaranteed pod of one container.
struct PinnedPodSize {
  int64_t cpus = 0;
  int64_t memory = 0;
};

struct Vacancy {
  std::string name;
  Problem unknown;  // If there is one, nothing below is set.
  std::string policy;
  std::string scope;
  bool cordoned = false;
  bool pins_cpus = false;
  Stock stock;  // CPUs, memory, hugepages and devices. Free is what the pods' requests leave.
  std::vector<NumaVacancy> numa_nodes;
  // These two are set only if it pins CPUs. Taints and a cordon count in neither.
  std::optional<PinnedPodSize> largest;  // The most CPUs, and the most memory with those. Nothing if it takes none.
  Amounts stranded;                      // Free, but out of reach of any further pinned pod. Only what is above zero.
  std::vector<estimator::Caveat> caveats;
};

Vacancy VacancyOf(const Member& member);

struct FleetVacancy {
  std::vector<Vacancy> nodes;  // In order of name.
  // Over those that are known.
  Stock stock;
  Amounts stranded;
  std::vector<std::string> notes;
  std::optional<Member> only;  // The node itself, if the selection names one.
};

// Fails as bad input if no node is selected.
FleetVacancy VacancyOf(const Fleet& fleet, const Selection& selection, const Progress& progress = {});

}  // namespace fleet
