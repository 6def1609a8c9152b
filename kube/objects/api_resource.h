#pragma once

#include <string>
#include <string_view>

namespace kube {

// A kind of object that the API server serves.
struct Resource {
  std::string_view group;  // Empty for the core group.
  std::string_view version;
  std::string_view plural;
  std::string_view how_to_install;  // Its CRD, if it has one.

  std::string CollectionPath() const;
  std::string ObjectPath(std::string_view name) const;
  // Of a list that holds that object or nothing.
  std::string SearchPath(std::string_view name) const;
};

inline constexpr Resource kPods{"", "v1", "pods"};
inline constexpr Resource kNodes{"", "v1", "nodes"};

// Percent-encodes a path segment or query value.
std::string UrlEscape(std::string_view text);

}  // namespace kube
