// The pods that are bound but that the kubelet has yet to see.
#include "estimator/judge/model.h"

#include <string>

#include "kube/objects/pod_json.h"
#include "tests/unit/support/nodes.h"

namespace estimator {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(WaitingPod, WhoseSearchIsCutShortKeepsItsRoomAndIsACaveat) {
  const auto model = HardNode().Bind(HardPod("10")).Model();
  EXPECT_THAT(TextsOf(model->caveats), ElementsAre(HasSubstr("cut short")));
  EXPECT_FALSE(Fit(model, ReadWorkloads(TestPod(Requests("cpu: 7")).Manifest())).fits());
  EXPECT_TRUE(Fit(model, ReadWorkloads(TestPod(Requests("cpu: 6")).Manifest())).fits());
}

// As the API server gives it, which accepts more than a manifest may say to us.
kube::Pod BoundPodOfTenCpus(const std::string& spec) {
  return kube::ReadPod(Yaml(TestPod(Requests("cpu: 10")).Named("bound").Spec(spec).Manifest()).View());
}

TEST(WaitingPod, WithATermOfAnUnknownKindKeepsItsRoomAndIsACaveat) {
  for (const char* spec : {"tolerations: [{key: sla, operator: Near, value: '900'}]",
                           "tolerations: [{key: other, operator: Near, value: '1'}, {key: sla, operator: Exists}]",
                           "tolerations: [{key: sla, operator: Exists}], affinity: {novelAffinity: {}}",
                           "tolerations: [{key: sla, operator: Exists}], affinity: {podAntiAffinity: {novel: []}}"}) {
    TestNode node;
    node.spec.taints = {{"sla", "950", kube::kNoExecute}};
    node.Bind(BoundPodOfTenCpus(spec));
    const FitAnswer answer =
        AnswerOn(node, TestPod(Requests("cpu: 7")).Spec("tolerations: [{operator: Exists}]").Manifest());
    EXPECT_FALSE(answer.fits()) << spec;
    EXPECT_THAT(TextsOf(answer.caveats), ElementsAre(HasSubstr("of a kind that is not modelled"))) << spec;
  }
}

TEST(WaitingPod, WithATermOfAnUnknownKindIsStillHeldToItsOthers) {
  TestNode node;
  node.Bind(BoundPodOfTenCpus("tolerations: [{key: sla, operator: Near, value: '900'}], nodeSelector: {disk: ssd}"));
  EXPECT_TRUE(FitOn(node, TestPod(Requests("cpu: 16"))).fits());
}

}  // namespace
}  // namespace estimator
