#include "cnr/upload/write_requests.h"

#include <fmt/core.h>

#include "base/format/merge_patch.h"
#include "kube/client/paths.h"

namespace cnr {

io::HttpRequest CreateRequest(const ObjectKind& kind, const std::string& name, const Json& patch) {
  const Json blank = Json::Object()
                         .Add("apiVersion", fmt::format("{}/{}", kind.resource.group, kind.resource.version))
                         .Add("kind", kind.name)
                         .Add("metadata", Json::Object().Add("name", name));
  return {.method = "POST",
          .url = fmt::format("{}?fieldManager={}", kube::CollectionPath(kind.resource), kFieldManager),
          .headers = {"Content-Type: application/json"},
          .body = ApplyMergePatch(blank.View(), patch.View()).Dump()};
}

io::HttpRequest PatchRequest(const ObjectKind& kind, const std::string& name, Part part, const Json& patch) {
  const char* subresource = part == Part::kStatus ? "/status" : "";
  return {.method = "PATCH",
          .url = fmt::format("{}{}?fieldManager={}", kube::ObjectPath(kind.resource, name), subresource, kFieldManager),
          .headers = {"Content-Type: application/merge-patch+json"},
          .body = patch.Dump()};
}

}  // namespace cnr
