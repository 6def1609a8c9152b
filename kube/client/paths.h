// Where the API server serves a kind of object.
#pragma once

#include <string>
#include <string_view>

#include "kube/objects/api_resource.h"

namespace kube {

std::string CollectionPath(const Resource& resource);
std::string CollectionPath(const Resource& resource, std::string_view name_space);
std::string ObjectPath(const Resource& resource, std::string_view name);
// Of a list that holds that object or nothing.
std::string SearchPath(const Resource& resource, std::string_view name);

// Escapes a value for a field selector.
std::string FieldValue(std::string_view text);

// Percent-encodes a path segment or query value.
std::string UrlEscape(std::string_view text);

}  // namespace kube
