#include "kube/objects/node_features.h"

#include "base/format/json.h"

namespace kube {

std::vector<std::string> NodeFeaturesNeededBy(JsonView pod_spec) {
  bool restarts_all = false;
  bool has_mount_options = false;
  for (const char* list : {"initContainers", "containers"}) {
    for (const JsonView container : pod_spec[list].Items()) {
      for (const JsonView rule : container["restartPolicyRules"].Items())
        restarts_all = restarts_all || rule["action"].String() == "RestartAllContainers";
      for (const JsonView mount : container["volumeMounts"].Items())
        has_mount_options = has_mount_options || !mount["bindMountOptions"].Items().empty();
    }
  }
  std::vector<std::string> needed;
  if (restarts_all) needed.emplace_back(kRestartAllContainers);
  if (pod_spec["hostNetwork"].Bool() && !pod_spec["hostUsers"].Bool(true))
    needed.emplace_back(kUserNamespacesOnHostNetwork);
  if (has_mount_options) needed.emplace_back(kBindMountOptions);
  return needed;
}

}  // namespace kube
