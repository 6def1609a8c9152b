#include "cnr/upload/write_requests.h"

#include "cnr/upload/nrt.h"
#include "tests/unit/support/values.h"

namespace cnr {
namespace {

using testing::EndsWith;

TEST(WriteRequests, ACreateIsTheWholeObjectWithoutThePatchsNulls) {
  const io::HttpRequest request = CreateRequest(kNrtKind, "worker", Yaml("{metadata: {labels: null}, zones: []}"));
  EXPECT_EQ(request.method, "POST");
  EXPECT_EQ(request.url, "/apis/topology.node.k8s.io/v1alpha2/noderesourcetopologies?fieldManager=cnr-agent");
  EXPECT_THAT(Json::Parse(request.body), IsJson("{apiVersion: topology.node.k8s.io/v1alpha2, kind: "
                                                "NodeResourceTopology, metadata: {name: worker}, zones: []}"));
}

TEST(WriteRequests, TheStatusHasAPathOfItsOwn) {
  EXPECT_THAT(PatchRequest(kNrtKind, "worker", Part::kObject, {}).url, EndsWith("/worker?fieldManager=cnr-agent"));
  EXPECT_THAT(PatchRequest(kNrtKind, "worker", Part::kStatus, {}).url,
              EndsWith("/worker/status?fieldManager=cnr-agent"));
}

}  // namespace
}  // namespace cnr
