// One line of a watch's stream: a WatchEvent of staging/src/k8s.io/apimachinery/pkg/apis/meta/v1/watch.go.
#pragma once

#include <cstdint>
#include <string>

#include "base/format/json.h"
#include "io/http/http.h"

namespace kube {

struct WatchEvent {
  enum class Type : uint8_t {
    kChanged,  // Added or modified.
    kDeleted,
    kBookmark,  // Only the version has moved on.
    kError,     // The server's last word on this stream.
  };

  Type type = Type::kChanged;
  JsonView object;
  std::string version;    // From which a watch resumes after this event. An error has none.
  io::HttpReply refusal;  // An error, as the reply that the server would have given before the stream began.
};

// The result points into `json`. Fails on an event without a version.
WatchEvent ReadWatchEvent(JsonView json);

}  // namespace kube
