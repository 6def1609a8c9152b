// The requests that carry a Patcher's patches. Their URLs are paths on the API server.
#pragma once

#include <string>

#include "base/format/json.h"
#include "cnr/upload/object_kind.h"
#include "cnr/upload/patcher.h"
#include "io/http/http.h"

namespace cnr {

// `patch` is that of Part::kObject, made against no live object.
io::HttpRequest CreateRequest(const ObjectKind& kind, const std::string& name, const Json& patch);
io::HttpRequest PatchRequest(const ObjectKind& kind, const std::string& name, Part part, const Json& patch);

}  // namespace cnr
