// Manifests, as people have them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "estimator/manifests/workload.h"
#include "kube/objects/pod.h"

namespace estimator {

struct PassedOver {
  std::string kind;
  std::string name;
  std::string reason;
  bool makes_pods = false;  // Those are then missing from the answer.
};

struct Input {
  std::vector<Workload> workloads;  // Never empty.
  std::vector<PassedOver> passed_over;
};

struct InputLimits {
  size_t bytes = size_t{64} << 20U;
  int64_t pods = 1'000'000;
};

// JSON or YAML, with any number of documents and Lists. A failure names the document, the field and the cause.
Input ReadWorkloads(std::string_view text, const InputLimits& limits = {},
                    std::string_view default_namespace = "default");

struct ManifestFile {
  std::string_view name;
  std::string_view text;
};

// The same for several files, which are one input: an autoscaler in one bears on a Deployment in another. They share
// the limit of bytes.
Input ReadWorkloads(std::span<const ManifestFile> files, const InputLimits& limits, std::string_view default_namespace);

// Sets the count of each workload but the DaemonSets, as `kubectl scale` would. Fails past the limit of pods,
// and for an object with several roles.
void SetReplicas(int64_t replicas, const InputLimits& limits, Input& input);

// "agent" of the DaemonSet pod "agent-x7k2p".
std::string DaemonSetName(const kube::Pod& pod);

}  // namespace estimator
