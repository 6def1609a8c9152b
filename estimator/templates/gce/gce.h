// Templates of Google Compute Engine's machines.
#pragma once

#include <optional>
#include <string>

#include "estimator/templates/gce/gce_sizes.h"
#include "estimator/templates/gce/kube_env.h"
#include "estimator/templates/node_template.h"
#include "estimator/templates/shape.h"

namespace estimator {

struct GceInstance {
  std::string name;
  std::string machine_type;
  std::string zone;  // May be empty, since an instance template has none.
  Accelerators accelerators;
  topology::Bytes boot_disk = 0;    // 0: unknown.
  topology::Bytes file_system = 0;  // What the node reports of it, if that is known.
  bool one_thread_per_core = false;
  int64_t visible_cores = 0;  // 0: all.
  KubeEnv env;
};

// From what `gcloud compute instance-templates describe` prints.
GceInstance ReadInstanceTemplate(JsonView json);

// `size` is needed unless the machine type's name gives it. Without `shape`, one NUMA node is assumed.
NodeTemplate TemplateOf(GceInstance instance, std::optional<MachineType> size, std::optional<Shape> shape);

}  // namespace estimator
