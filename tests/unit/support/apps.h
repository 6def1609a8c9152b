// Short ways to write workloads with rules about other pods.
#pragma once

#include <string>

#include "tests/unit/support/nodes.h"

// A Deployment with the labels "app: NAME" and "suite: shop".
inline std::string App(const std::string& name, int64_t replicas, const std::string& cpu,
                       const std::string& spec = "") {
  TestPod pod(Requests("cpu: " + cpu));
  return pod.Named(name).Metadata("labels: {suite: shop, app: " + name + "}").Spec(spec).Deployment(replicas);
}

inline std::string DaemonSet(std::string deployment) {
  return deployment.replace(deployment.find("Deployment"), 10, "DaemonSet");
}

inline std::string PodTermOn(const std::string& labels, const std::string& key = kube::kHostnameLabel) {
  return fmt::format("{{topologyKey: {}, labelSelector: {{matchLabels: {{{}}}}}}}", key, labels);
}
inline std::string Must(const std::string& terms) {
  return "requiredDuringSchedulingIgnoredDuringExecution: [" + terms + "]";
}
inline std::string Would(const std::string& terms) {
  return "preferredDuringSchedulingIgnoredDuringExecution: [" + terms + "]";
}
inline std::string Wish(int weight, const std::string& labels) {
  return fmt::format("{{weight: {}, podAffinityTerm: {}}}", weight, PodTermOn(labels));
}
inline std::string Near(const std::string& rules) { return "affinity: {podAffinity: {" + rules + "}}"; }
inline std::string Apart(const std::string& rules) { return "affinity: {podAntiAffinity: {" + rules + "}}"; }

// Of the pods with the label "app: NAME". `more` is like "minDomains: 3".
inline std::string SpreadOver(const std::string& key, const std::string& name, int max_skew = 1,
                              const std::string& more = "") {
  return fmt::format(
      "{{topologyKey: {}, maxSkew: {}, whenUnsatisfiable: DoNotSchedule, labelSelector: {{matchLabels: {{app: {}}}}}, "
      "{}}}",
      key, max_skew, name, more);
}
inline std::string Spread(const std::string& rules) { return "topologySpreadConstraints: [" + rules + "]"; }
