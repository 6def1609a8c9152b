// What the API server's admission plugins would add to a pod, given the input's LimitRanges and RuntimeClasses.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "estimator/manifests/limit_bounds.h"
#include "estimator/manifests/object.h"
#include "kube/objects/pod.h"

namespace estimator {

class Additions {
 public:
  // It passes over objects of other kinds.
  void Note(const InputObject& object);

  // Gives each container the defaults of the pod's namespace, where it has no amount of its own.
  void AddDefaultAmounts(kube::Pod& pod) const;
  // Null if the input has no LimitRange there.
  std::shared_ptr<const std::vector<LimitBounds>> BoundsIn(const std::string& name_space) const;
  // Adds its overhead, node selector and tolerations, and returns true, if the input has that class.
  bool AddRuntimeClass(const std::string& name, kube::Pod& pod, kube::Constraints& constraints) const;

 private:
  struct Limits {
    std::vector<kube::RequestsAndLimits> defaults;
    std::shared_ptr<std::vector<LimitBounds>> bounds = std::make_shared<std::vector<LimitBounds>>();
  };
  struct RuntimeClass {
    kube::ResourceList overhead;
    StringMap node_selector;
    std::vector<kube::Toleration> tolerations;
  };

  void NoteLimitRange(const InputObject& object);

  std::map<std::string, Limits> limits_;  // By namespace.
  std::map<std::string, RuntimeClass> classes_;
};

}  // namespace estimator
