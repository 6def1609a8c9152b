#pragma once

#include <string_view>

namespace kube {

// A kind of object that the API server serves.
struct Resource {
  std::string_view group;  // Empty for the core group.
  std::string_view version;
  std::string_view plural;
  std::string_view how_to_install;  // Its CRD, if it has one.
};

inline constexpr Resource kPods{"", "v1", "pods"};
inline constexpr Resource kNodes{"", "v1", "nodes"};
inline constexpr Resource kResourceSlices{"resource.k8s.io", "v1", "resourceslices"};

}  // namespace kube
