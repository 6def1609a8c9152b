#include "kube/client/watch_event.h"

#include <map>
#include <string>

#include "tests/unit/support/values.h"

namespace kube {
namespace {

TEST(WatchEventTest, HasATypeAndAVersion) {
  const std::map<std::string, WatchEvent::Type> types = {{"ADDED", WatchEvent::Type::kChanged},
                                                         {"MODIFIED", WatchEvent::Type::kChanged},
                                                         {"DELETED", WatchEvent::Type::kDeleted},
                                                         {"BOOKMARK", WatchEvent::Type::kBookmark}};
  for (const auto& [name, type] : types) {
    const Json json = Yaml("{type: " + name + ", object: {metadata: {resourceVersion: '7'}}}");
    const WatchEvent event = ReadWatchEvent(json.View());
    EXPECT_EQ(event.type, type);
    EXPECT_EQ(event.version, "7");
  }
}

TEST(WatchEventTest, AnErrorReadsAsARefusal) {
  const Json json = Yaml("{type: ERROR, object: {code: 429, details: {retryAfterSeconds: 3}}}");
  const WatchEvent event = ReadWatchEvent(json.View());
  EXPECT_EQ(event.type, WatchEvent::Type::kError);
  EXPECT_EQ(event.refusal.status, 429);
  EXPECT_EQ(event.refusal.headers.at("retry-after"), "3");
  const Json bare = Yaml("{type: ERROR, object: {}}");
  EXPECT_EQ(ReadWatchEvent(bare.View()).refusal.status, 500);
}

TEST(WatchEventTest, OneWithoutAVersionIsBadInput) {
  const Json json = Yaml("{type: ADDED, object: {metadata: {}}}");
  EXPECT_EQ(KindOfFailure([&] { ReadWatchEvent(json.View()); }), ErrorKind::kBadInput);
}

}  // namespace
}  // namespace kube
