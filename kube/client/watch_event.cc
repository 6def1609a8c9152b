#include "kube/client/watch_event.h"

namespace kube {

WatchEvent ReadWatchEvent(JsonView json) {
  const std::string type = json["type"].String();
  WatchEvent event;
  event.object = json["object"];
  if (type == "ERROR") {
    event.type = WatchEvent::Type::kError;
    event.refusal.status = event.object["code"].Integer(500);
    event.refusal.headers["retry-after"] = std::to_string(event.object["details"]["retryAfterSeconds"].Integer());
    event.refusal.body = Json(event.object).Dump();
    return event;
  }
  if (type == "DELETED") event.type = WatchEvent::Type::kDeleted;
  if (type == "BOOKMARK") event.type = WatchEvent::Type::kBookmark;
  event.version = event.object["metadata"]["resourceVersion"].Required().String();
  return event;
}

}  // namespace kube
