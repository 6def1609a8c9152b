// Objects that make pods of which their manifests do not say enough.
#pragma once

#include <set>
#include <string>

#include "estimator/manifests/object.h"

namespace estimator {

// Notes the input's pods, since an object whose pods have been exported beside it is counted by those.
class ExportedPods {
 public:
  void Note(const InputObject& pod);
  bool HasThoseOf(const InputObject& maker) const;

 private:
  std::set<std::string> marks_;  // Their owners, and the labels that operators give them.
};

// For an object of a kind that is not read: whether it is a well-known operator's, or has containers in it.
bool MakesPods(const InputObject& object);

// Such as "kubectl get pods -n shop -l cnpg.io/cluster=db -o yaml".
std::string CommandThatExportsPodsOf(const InputObject& maker);

}  // namespace estimator
