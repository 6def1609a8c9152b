// Where the parts of a snapshot come from.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/health.h"

namespace snapshot {

enum class Source : uint8_t {
  kHardware,
  kNode,           // The Node in the API server.
  kPods,           // The pods that the API server has bound to it.
  kKubelet,        // What the kubelet's managers have given out.
  kKubeletConfig,  // How they are set up.
};

// As saved snapshots, the status, the metrics and the conditions name it, such as "kubelet-config".
std::string_view NameOf(Source source);
// Fails on any other name.
Source ParseSource(std::string_view name);

struct SourceHealth {
  Source source;
  Health health;
};

}  // namespace snapshot
