// What reclaimed work may have: the part of each NUMA node that other work is measured not to use.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>

#include "cnr/report.h"
#include "reporters/usage/sample.h"

namespace reporters {

struct HeadroomSettings {
  int64_t target_percent = 85;  // How busy all work together may make the node.
  std::chrono::seconds rise{300};

  bool operator==(const HeadroomSettings&) const = default;
};

// The headroom of one resource on one NUMA node. It follows a fall within seconds and a rise slowly, and keeps what is
// published apart, so that noise causes no write.
class SmoothedHeadroom {
 public:
  // All in the resource's unit: CPUs or bytes.
  struct Measurement {
    double unused = 0;    // The target less what other work uses. It may be negative.
    double ceiling = 0;   // What pods may have of it at all.
    double capacity = 0;  // Of the NUMA node. The dead band is a part of this.
  };
  using Seconds = std::chrono::duration<double>;

  // `rise` is the time constant of a rise.
  explicit SmoothedHeadroom(Seconds rise) : rise_(rise) {}

  // `elapsed` is the time since the last. Returns whether the published figure is out of date.
  bool Add(const Measurement& measurement, Seconds elapsed);
  void Publish() { published_ = smoothed_.value_or(0); }
  double published() const { return published_; }

 private:
  Seconds rise_;
  std::optional<double> smoothed_;
  double published_ = 0;
};

// Has memory of past intervals, and no I/O.
class Headroom {
 public:
  explicit Headroom(HeadroomSettings settings) : settings_(settings) {}

  // The figures stay as they were until one has left its dead band. Fails if what pods may have is unknown.
  cnr::Report Update(const Interval& interval);

 private:
  struct OfNumaNode {
    SmoothedHeadroom cpus;
    SmoothedHeadroom bytes;
  };

  HeadroomSettings settings_;
  std::map<topology::NumaId, OfNumaNode> figures_;
};

}  // namespace reporters
