// Manifests, as people have them.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/format/fwd.h"
#include "kube/objects/pod.h"

namespace estimator {

struct Workload {
  std::string kind;
  int64_t wanted = 1;
  std::shared_ptr<const kube::Pod> pod;  // As the API server would store it, under the workload's name.
  std::string priority_class;
  std::vector<std::string> not_evaluated;
  std::vector<std::string> warnings;

  std::string Title() const { return kind + " " + pod->FullName(); }
};

struct PassedOver {
  std::string kind;
  std::string name;
  std::string reason;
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
Input ReadWorkloads(std::string_view text, const InputLimits& limits = {});

// "agent" of the DaemonSet pod "agent-x7k2p".
std::string DaemonSetName(const kube::Pod& pod);

// One pod or pod template, with the API server's defaulting and its checks on resources. `of` is the workload's
// metadata. An exported pod loses its binding.
Workload ReadWorkload(std::string kind, JsonView of, JsonView pod);

}  // namespace estimator
