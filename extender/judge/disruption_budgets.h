#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "kube/objects/budgets.h"
#include "kube/objects/pod.h"

namespace extender {

// The cluster's PodDisruptionBudgets.
class DisruptionBudgets {
 public:
  struct Breach {
    std::string name_space;
    kube::Selector pods;
    std::vector<const kube::Pod*> allowed;  // The victims that the budget has room for.
    std::vector<const kube::Pod*> beyond;   // The others that it covers.
  };

  // `object` is absent if the budget is gone. One that cannot be read is taken to cover its namespace, and to allow
  // nothing.
  void Set(const std::string& name_space, const std::string& name, JsonView object);
  void Clear() { by_namespace_.clear(); }

  // The budgets that evicting all of `victims` would break.
  std::vector<Breach> BrokenBy(std::span<const kube::Pod* const> victims) const;

 private:
  std::map<std::string, std::map<std::string, kube::Budget>> by_namespace_;  // And then by name.
};

}  // namespace extender
