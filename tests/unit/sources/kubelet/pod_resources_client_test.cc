#include "sources/kubelet/pod_resources_client.h"

#include <optional>
#include <vector>

#include "tests/unit/support/fake_kubelet.h"
#include "tests/unit/support/values.h"

namespace sources {
namespace {

class PodResourcesClientTest : public testing::Test {
 protected:
  void List() {
    client_.List([this](kube::PodList list) { list_ = std::move(list); });
    kubelet_.Run();
  }

  FakeLoop loop_;
  FakeTransport transport_;
  FakeKubelet kubelet_{loop_, transport_};
  std::optional<kube::PodList> list_;
  std::vector<PodResourcesClient::Failure> failures_;
  PodResourcesClient client_{transport_, PodResourcesSocket(kubelet_.settings),
                             [this](const PodResourcesClient::Failure& failure) { failures_.push_back(failure); }};
};

TEST_F(PodResourcesClientTest, HandsOverTheParsedAnswer) {
  kubelet_.listed["web"] = 3;
  List();
  EXPECT_EQ(list_.value().at({"ns", "web"}).at("app").cpus.ToString(), "3");
  EXPECT_EQ(failures_.size(), 0);
}

TEST_F(PodResourcesClientTest, TellsTheRateLimitFromOtherFailures) {
  kubelet_.refusal = {.failure = "refused"};
  List();
  kubelet_.refusal = {.status = 200, .headers = {{"grpc-status", "8"}}};
  List();
  ASSERT_EQ(failures_.size(), 2);
  EXPECT_THAT(failures_[0].problem.cause, testing::EndsWith("kubelet.sock: refused"));
  EXPECT_THAT(failures_[0].problem.fix, testing::StartsWith("check that it runs"));
  EXPECT_FALSE(failures_[0].rate_limited);
  EXPECT_TRUE(failures_[1].rate_limited);
  EXPECT_FALSE(list_.has_value());
}

TEST_F(PodResourcesClientTest, AHandlersFailureIsNotBlamedOnTheKubelet) {
  client_.List([](const kube::PodList& /*list*/) { FailInternal("ours"); });
  EXPECT_EQ(FailureOf([&] { kubelet_.Run(); }), "ours");
  EXPECT_EQ(failures_.size(), 0);
}

}  // namespace
}  // namespace sources
