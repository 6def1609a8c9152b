// The least and the most that a namespace's LimitRanges let a pod ask for.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "kube/objects/pod.h"

namespace estimator {

struct LimitBounds {
  std::string name;  // The LimitRange's.
  bool of_whole_pod = false;
  kube::ResourceList least;
  kube::ResourceList most;
};

// A sentence for each bound that the pod breaks. The API server refuses a pod that breaks any.
std::vector<std::string> BrokenBounds(std::span<const LimitBounds> all, const kube::Pod& pod);

}  // namespace estimator
