#include "kube/objects/api_resource.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <memory>

namespace kube {

std::string Resource::CollectionPath() const {
  return group.empty() ? fmt::format("/api/{}/{}", version, plural)
                       : fmt::format("/apis/{}/{}/{}", group, version, plural);
}

std::string Resource::ObjectPath(std::string_view name) const { return CollectionPath() + "/" + UrlEscape(name); }

std::string Resource::SearchPath(std::string_view name) const {
  return CollectionPath() + "?fieldSelector=" + UrlEscape("metadata.name=" + std::string(name));
}

std::string UrlEscape(std::string_view text) {
  const std::unique_ptr<char, decltype(&curl_free)> escaped(curl_easy_escape(nullptr, std::string(text).c_str(), 0),
                                                            curl_free);
  return escaped ? escaped.get() : "";
}

}  // namespace kube
