#pragma once

#include <map>
#include <set>
#include <string>

#include "base/files.h"
#include "reporters/usage/sample.h"

namespace reporters {

// Reads pods' cgroups: version 1 or 2, as either of the kubelet's cgroup drivers names them.
class PodCgroups {
 public:
  explicit PodCgroups(Path root) : root_(std::move(root)) {}

  // By the kubelet's UID. A pod whose cgroup is missing or unreadable is left out.
  std::map<std::string, PodCounters> Read(const std::set<std::string>& uids, const topology::Machine& machine);

 private:
  Path root_;
  std::map<std::string, Path> folders_;  // By UID, from the root of the hierarchy.
};

}  // namespace reporters
