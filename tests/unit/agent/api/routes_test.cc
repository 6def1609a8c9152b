#include "agent/api/routes.h"

#include "tests/unit/support/values.h"
#include "tests/unit/support/views.h"

namespace agent {
namespace {

using snapshot::Source;
using testing::HasSubstr;

io::Response Get(const View& view, const std::string& path) { return Route(view, {.method = "GET", .path = path}); }

std::string Message(const io::Response& response) { return Json::Parse(response.body)["message"].String(); }

TEST(Route, AStartingAgentIsHealthyButNotReady) {
  EXPECT_EQ(Get({}, "/healthz").status, 200);
  EXPECT_EQ(Get({}, "/v1/status").status, 200);
  for (const char* path : {"/readyz", "/v1/cnr"}) {
    EXPECT_EQ(Get({}, path).status, 503) << path;
    EXPECT_THAT(Message(Get({}, path)), HasSubstr("still reading"));
  }
}

TEST(Route, ReadyMeansThatEverySourceHasBeenReadOnce) {
  const io::Response never = Get(ViewOf({Source::kKubelet, {.error = {"no socket"}}}), "/readyz");
  EXPECT_EQ(never.status, 503);
  EXPECT_EQ(Message(never), "kubelet: no socket");
  EXPECT_EQ(Get(ViewOf({Source::kKubelet, {{"no socket"}, WallTime()}}), "/readyz").status, 200);
}

TEST(Route, APublisherIsNotReadyWithoutItsNodeOrBeforeReadingItsObject) {
  EXPECT_EQ(Get(ViewOf({Source::kNode, {{"no such Node"}, WallTime()}}), "/readyz").status, 503);
  View view = Healthy();
  view.publishing = true;
  view.upload = {.error = {"no CRD"}};
  EXPECT_EQ(Message(Get(view, "/readyz")), "cnr: no CRD");
  view.upload = {.listed = true};
  EXPECT_EQ(Get(view, "/readyz").status, 200);
}

TEST(Route, ServesTheObject) {
  const io::Response response = Get(Healthy(), "/v1/cnr");
  EXPECT_EQ(response.status, 200);
  EXPECT_EQ(response.content_type, "application/json");
  EXPECT_EQ(Json::Parse(response.body), cnr::ToJson({}, "worker"));
}

TEST(Route, SaysWhichPathsAndMethodsThereAre) {
  const io::Response missing = Get(Healthy(), "/v2/cnr");
  EXPECT_EQ(missing.status, 404);
  EXPECT_THAT(Message(missing), HasSubstr("/v1/cnr"));
  const io::Response refused = Route(Healthy(), {.method = "DELETE", .path = "/v1/cnr"});
  EXPECT_EQ(refused.status, 405);
  EXPECT_EQ(refused.allow, "GET");
}

}  // namespace
}  // namespace agent
