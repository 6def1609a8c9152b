// What reclaimed work may have: the part of each NUMA node that other work is measured not to use.
#pragma once

#include <chrono>
#include <map>

#include "cnr/report.h"
#include "reporters/usage/sample.h"

namespace reporters {

struct HeadroomSettings {
  int64_t target_percent = 85;  // How busy all work together may make the node.
  std::chrono::seconds rise{300};

  bool operator==(const HeadroomSettings&) const = default;
};

// Has memory of past intervals, and no I/O.
class Headroom {
 public:
  explicit Headroom(HeadroomSettings settings) : settings_(settings) {}

  // The figures stay as they were until one has left its dead band. Fails if what pods may have is unknown.
  cnr::Report Update(const Interval& interval);

 private:
  struct Figure {
    double smoothed = 0;
    double published = 0;
  };

  // Returns whether it has left its dead band.
  bool Follow(std::optional<Figure>& figure, double measured, double ceiling, double size, double seconds) const;

  HeadroomSettings settings_;
  std::map<topology::NumaId, std::pair<std::optional<Figure>, std::optional<Figure>>> figures_;  // CPUs and bytes.
};

}  // namespace reporters
