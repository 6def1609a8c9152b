#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "kube/objects/pod.h"

namespace kube {

// Many selectors, filed by a label that each insists on, so that a pod need not meet them all.
class PodSelectors {
 public:
  // Without `namespaces`, it is for pods of any.
  void Add(size_t id, const Selector& selector, const std::vector<std::string>& namespaces);

  bool empty() const { return filed_.empty(); }
  // Each id once, in ascending order. It includes every selector that matches the pod, and may include others.
  std::vector<size_t> MaySelect(const Pod& pod) const;

 private:
  std::unordered_map<std::string, std::vector<size_t>> filed_;
};

}  // namespace kube
