#include "kube/client/paths.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <memory>

namespace kube {

std::string CollectionPath(const Resource& resource) {
  return resource.group.empty() ? fmt::format("/api/{}/{}", resource.version, resource.plural)
                                : fmt::format("/apis/{}/{}/{}", resource.group, resource.version, resource.plural);
}

std::string CollectionPath(const Resource& resource, std::string_view name_space) {
  std::string path = CollectionPath(resource);
  return path.insert(path.size() - resource.plural.size(), fmt::format("namespaces/{}/", UrlEscape(name_space)));
}

std::string ObjectPath(const Resource& resource, std::string_view name) {
  return CollectionPath(resource) + "/" + UrlEscape(name);
}

std::string SearchPath(const Resource& resource, std::string_view name) {
  return CollectionPath(resource) + "?fieldSelector=" + UrlEscape("metadata.name=" + FieldValue(name));
}

// Mirrors EscapeValue in staging/src/k8s.io/apimachinery/pkg/fields/selector.go.
std::string FieldValue(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '\\' || c == ',' || c == '=') escaped.push_back('\\');
    escaped.push_back(c);
  }
  return escaped;
}

std::string UrlEscape(std::string_view text) {
  const std::unique_ptr<char, decltype(&curl_free)> escaped(curl_easy_escape(nullptr, std::string(text).c_str(), 0),
                                                            curl_free);
  return escaped ? escaped.get() : "";
}

}  // namespace kube
