#pragma once

#include <cstddef>
#include <string_view>

namespace kube {

// A kind of object that the API server serves.
struct Resource {
  std::string_view group;  // Empty for the core group.
  std::string_view version;
  std::string_view plural;
  std::string_view how_to_install;  // Its CRD, if it has one.
  // Of one node's list of them, and of one event. All watches together must stay within the agent's memory.
  size_t most_bytes = size_t{16} << 20U;
};

inline constexpr Resource kPods{.group = "", .version = "v1", .plural = "pods", .most_bytes = size_t{64} << 20U};
inline constexpr Resource kNodes{"", "v1", "nodes"};
inline constexpr Resource kNamespaces{"", "v1", "namespaces"};
inline constexpr Resource kResourceSlices{"resource.k8s.io", "v1", "resourceslices"};

}  // namespace kube
