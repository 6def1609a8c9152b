#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/format/json.h"
#include "kube/objects/resources.h"
#include "kube/objects/taint.h"

namespace estimator {

// What the kube-env of a GCE instance template says about the node. Whatever it does not say is empty.
struct KubeEnv {
  StringMap labels;
  std::vector<kube::Taint> taints;  // Sorted, and one for each key and effect.
  Json kubelet = Json::Object();    // KubeletConfiguration keys.
  kube::ResourceList extended_resources;
  std::string os;
  std::string arch;
  std::string distribution;
  bool local_ssds = false;  // They hold the ephemeral storage.
};

// Each value comes from AUTOSCALER_ENV_VARS, else from the older keys and the kubelet's flags.
KubeEnv ParseKubeEnv(std::string_view text);

// Fails if the label is there with another value.
void AddLabel(const std::string& key, const std::string& value, StringMap& labels);
// Replaces one of the same key and effect, and keeps them sorted.
void AddTaint(kube::Taint taint, std::vector<kube::Taint>& taints);

}  // namespace estimator
