#include "kube/client/paths.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <memory>

namespace kube {

std::string CollectionPath(const Resource& resource) {
  return resource.group.empty() ? fmt::format("/api/{}/{}", resource.version, resource.plural)
                                : fmt::format("/apis/{}/{}/{}", resource.group, resource.version, resource.plural);
}

std::string ObjectPath(const Resource& resource, std::string_view name) {
  return CollectionPath(resource) + "/" + UrlEscape(name);
}

std::string SearchPath(const Resource& resource, std::string_view name) {
  return CollectionPath(resource) + "?fieldSelector=" + UrlEscape("metadata.name=" + std::string(name));
}

std::string UrlEscape(std::string_view text) {
  const std::unique_ptr<char, decltype(&curl_free)> escaped(curl_easy_escape(nullptr, std::string(text).c_str(), 0),
                                                            curl_free);
  return escaped ? escaped.get() : "";
}

}  // namespace kube
