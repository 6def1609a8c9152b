#include "io/http/server_messages.h"

#include "tests/unit/support/values.h"

namespace io {
namespace {

using testing::ElementsAre;
using testing::Pair;

TEST(MakeRequest, DecodesThePathAndTheParameters) {
  const Request request = MakeRequest("GET", "/v1/%66it?evict&name%73pace=a%2Db%26c&&empty=");
  EXPECT_EQ(request.path, "/v1/fit");
  EXPECT_THAT(request.parameters, ElementsAre(Pair("evict", ""), Pair("namespace", "a-b&c"), Pair("empty", "")));
  EXPECT_THAT(MakeRequest("GET", "/v1/fit?").parameters, testing::IsEmpty());
}

TEST(MakeRequest, TakesWhatClientsLeaveBareInAQuery) {
  EXPECT_THAT(MakeRequest("GET", "/metrics?name[]=a|b&c={%41}").parameters,
              ElementsAre(Pair("name[]", "a|b"), Pair("c", "{A}")));
}

TEST(MakeRequest, RefusesWhatIsNoPathAndQuery) {
  for (const char* target : {"v1/fit", "/v1/fit?a=%zz", "/v1/\x1b"})
    EXPECT_EQ(KindOfFailure([&] { MakeRequest("GET", target); }), ErrorKind::kBadInput) << target;
}

TEST(ErrorResponse, BlamesTheClientOnlyForBadInput) {
  EXPECT_EQ(ErrorResponse(Error(ErrorKind::kBadInput, {"a"})).status, 400);
  EXPECT_EQ(ErrorResponse(Error(ErrorKind::kUnavailable, {"a"})).status, 503);
  EXPECT_EQ(ErrorResponse(Error(ErrorKind::kInternal, {"a"})).status, 500);
  EXPECT_EQ(ErrorResponse(std::runtime_error("a")).status, 500);
  EXPECT_THAT(Json::Parse(ErrorResponse(Error(ErrorKind::kBadInput, {"cause", "fix"})).body),
              IsJson("{message: cause; fix}"));
}

}  // namespace
}  // namespace io
