#include "cnr/upload/uploader.h"

#include "cnr/report_json.h"
#include "tests/unit/support/fake_api_server.h"
#include "tests/unit/support/values.h"

namespace cnr {
namespace {

using namespace std::chrono_literals;
using io::HttpRequest;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Report WithCpus(int cpus) {
  return {.labels = {{"ours", "a"}},
          .resources = {.capacity = Amounts("cpu: " + std::to_string(cpus))},
          .conditions = {{"Ours", {"True"}}}};
}

class UploaderTest : public testing::Test {
 protected:
  void Start(bool dry_run = false) {
    uploader_ = std::make_unique<Uploader>(
        loop_, client_, Uploader::Options{.kind = kCnrKind, .node_name = "worker", .dry_run = dry_run}, [] {});
  }

  void Publish(const Report& report) {
    uploader_->Publish(std::make_shared<const DesiredObject>(DesiredObject{ToJson(report, "worker"), "node-uid"}));
    server_.Run();
  }

  void StartInSync() {
    Start();
    Publish(WithCpus(1));
    server_.Run(10s);
    server_.log.clear();
  }

  std::string StoredCpus() const { return server_.object()["status"]["resources"]["capacity"]["cpu"].String(); }

  FakeLoop loop_;
  FakeTransport transport_;
  FakeApiServer server_{loop_, transport_};
  kube::ApiClient client_{loop_, transport_, {.server = "https://api.test"}};
  std::unique_ptr<Uploader> uploader_;
};

TEST_F(UploaderTest, CreatesTheObjectAndThenItsStatus) {
  Start();
  Publish(WithCpus(8));
  EXPECT_THAT(server_.log, ElementsAre("LIST", "WATCH", "POST 201", "PATCH status 200"));
  const Json& object = server_.object();
  EXPECT_EQ(object["kind"].String(), "CustomNodeResource");
  EXPECT_EQ(object["metadata"]["name"].String(), "worker");
  EXPECT_EQ(object["metadata"]["ownerReferences"].Items().at(0)["uid"].String(), "node-uid");
  EXPECT_EQ(StoredCpus(), "8");
  EXPECT_TRUE(uploader_->Status().in_sync);

  const HttpRequest& patch = transport_.Last().request;
  EXPECT_THAT(patch.url, HasSubstr("/apis/node.katalyst.kubewharf.io/v1alpha1/customnoderesources/worker/status"));
  EXPECT_THAT(patch.headers, Contains("Content-Type: application/merge-patch+json"));
}

TEST_F(UploaderTest, SendsNothingWhileTheObjectIsRight) {
  StartInSync();
  Publish(WithCpus(1));
  server_.Edit(Yaml("metadata: {labels: {theirs: b}}"));
  server_.Run(10min);
  EXPECT_THAT(server_.log, IsEmpty());
  EXPECT_TRUE(uploader_->Status().in_sync);
}

TEST_F(UploaderTest, ARestartWritesNothing) {
  StartInSync();
  Start();
  Publish(WithCpus(1));
  EXPECT_THAT(server_.log, ElementsAre("LIST", "WATCH"));
}

TEST_F(UploaderTest, SendsTheFirstOfABurstAtOnceAndCoalescesTheRest) {
  StartInSync();
  Publish(WithCpus(2));
  EXPECT_EQ(StoredCpus(), "2");
  for (int cpus = 3; cpus <= 100; ++cpus) Publish(WithCpus(cpus));
  server_.Run(200ms);
  EXPECT_EQ(StoredCpus(), "100");
  EXPECT_LE(server_.log.size(), 5);
  EXPECT_EQ(uploader_->Status().competing_writer, "");
}

TEST_F(UploaderTest, FinishingEndsThePacing) {
  StartInSync();
  for (int cpus = 2; cpus <= 20; ++cpus) Publish(WithCpus(cpus));
  ASSERT_NE(StoredCpus(), "20");
  uploader_->FinishQuickly();
  server_.Run();
  EXPECT_EQ(StoredCpus(), "20");
}

TEST_F(UploaderTest, FinishingEndsTheWaitAfterARefusal) {
  StartInSync();
  server_.refusal_headers = {{"retry-after", "30"}};
  for (const long refusal : {429, 500, 409}) {
    Start();
    server_.before_write = [refusal](const HttpRequest& /*request*/) { return refusal; };
    Publish(WithCpus(static_cast<int>(refusal)));
    server_.before_write = [](const HttpRequest& /*request*/) { return 0; };
    uploader_->FinishQuickly();
    server_.Run();
    EXPECT_EQ(StoredCpus(), std::to_string(refusal));
  }
}

TEST_F(UploaderTest, ARefusalWhileFinishingIsRetriedSoonButNotInALoop) {
  StartInSync();
  server_.refusal_headers = {{"retry-after", "30"}};
  server_.before_write = [](const HttpRequest& /*request*/) { return 429; };
  uploader_->FinishQuickly();
  Publish(WithCpus(2));
  server_.Run(2s);
  EXPECT_LE(server_.log.size(), 10);
  server_.before_write = [](const HttpRequest& /*request*/) { return 0; };
  server_.Run(500ms);
  EXPECT_EQ(StoredCpus(), "2");
}

TEST_F(UploaderTest, ObeysRetryAfterUntilThen) {
  StartInSync();
  server_.refusal_headers = {{"retry-after", "30"}};
  server_.before_write = [](const HttpRequest& /*request*/) { return 429; };
  Publish(WithCpus(2));
  Publish(WithCpus(3));
  server_.Run(29s);
  EXPECT_THAT(server_.log, ElementsAre("PATCH status 429"));
}

TEST_F(UploaderTest, RepairsAnEditAndADeletionAtOnce) {
  StartInSync();
  server_.Edit(Yaml("{metadata: {labels: {ours: null}}, status: {resources: {capacity: {cpu: '9', gpu: '1'}}}}"));
  server_.Run();
  EXPECT_THAT(server_.object()["metadata"]["labels"], IsJson("ours: a"));
  EXPECT_THAT(server_.object()["status"]["resources"], IsJson("capacity: {cpu: '1'}"));

  server_.Delete();
  server_.Run();
  EXPECT_EQ(StoredCpus(), "1");
}

TEST_F(UploaderTest, ALostRaceKeepsTheOtherWritersTaint) {
  StartInSync();
  server_.before_write = [&](const HttpRequest& /*request*/) {
    if (server_.log.empty()) server_.Edit(Yaml("spec: {taints: [{key: theirs, effect: NoExecute}]}"));
    return 0;
  };
  Report report = WithCpus(1);
  report.taints[{"ours", "shared_cores", "NoSchedule"}] = "";
  Publish(report);
  EXPECT_THAT(server_.log, ElementsAre("PATCH 409", "LIST", "PATCH 200"));
  EXPECT_THAT(server_.object()["spec"]["taints"],
              IsJson("[{key: ours, effect: NoSchedule, qosLevel: shared_cores}, {key: theirs, effect: NoExecute}]"));
}

TEST_F(UploaderTest, ALostRaceToCreateBecomesAPatch) {
  server_.before_write = [&](const HttpRequest& request) {
    if (request.method == "POST") server_.Edit(Yaml("metadata: {name: worker, labels: {theirs: b}}"));
    return 0;
  };
  Start();
  Publish(WithCpus(1));
  EXPECT_THAT(server_.log, Contains("POST 409"));
  EXPECT_THAT(server_.object()["metadata"]["labels"], IsJson("{ours: a, theirs: b}"));
  EXPECT_EQ(StoredCpus(), "1");
}

TEST_F(UploaderTest, EndlessConflictsArePaced) {
  StartInSync();
  server_.before_write = [](const HttpRequest& /*request*/) { return 409; };
  Publish(WithCpus(2));
  server_.Run(30s);
  EXPECT_LT(server_.log.size(), 70);
  server_.before_write = [](const HttpRequest& /*request*/) { return 0; };
  server_.Run(3s);
  EXPECT_EQ(StoredCpus(), "2");
}

TEST_F(UploaderTest, AFieldThatTheServerPrunesOrDefaultsCausesNoLoop) {
  for (const char* admission : {"status: {topologyPolicy: null}", "status: {resources: {allocatable: {cpu: '0'}}}",
                                "metadata: {labels: {ours: rewritten}}"}) {
    server_.admission = Yaml(admission);
    Start();
    Publish(WithCpus(1));
    server_.log.clear();
    server_.Run(1min);
    EXPECT_THAT(server_.log, IsEmpty()) << admission;
    EXPECT_TRUE(uploader_->Status().in_sync) << admission;
    uploader_.reset();
    server_.Delete();
  }
}

TEST_F(UploaderTest, NamesACompetingWriterAndBacksOffFromIt) {
  StartInSync();
  const Json undo = Yaml(R"(
metadata:
  managedFields:
  - {manager: kubectl, time: "2030-01-01T00:00:00Z"}
  - {manager: other-agent, time: "2030-01-01T00:00:01Z"}
  - {manager: cnr-agent, time: "2030-01-01T00:00:02Z"}
status: {resources: {capacity: {cpu: '9'}}})");
  for (int i = 0; i < 200; ++i) {
    if (StoredCpus() == "1") server_.Edit(undo);
    server_.Run(100ms);
  }
  EXPECT_LE(server_.log.size(), 20);
  EXPECT_EQ(uploader_->Status().competing_writer, "other-agent");

  server_.Run(1min);
  EXPECT_EQ(StoredCpus(), "1");
  EXPECT_EQ(uploader_->Status().competing_writer, "");
}

TEST_F(UploaderTest, KeepsTryingThroughAFailureAndThenSendsTheNewest) {
  StartInSync();
  server_.before_write = [](const HttpRequest& /*request*/) { return 500; };
  Publish(WithCpus(2));
  server_.Run(30s);
  Publish(WithCpus(3));
  EXPECT_THAT(uploader_->Status().error.Text(), HasSubstr("500"));
  EXPECT_LT(server_.log.size(), 30);

  server_.before_write = [](const HttpRequest& /*request*/) { return 0; };
  server_.Run(3s);
  EXPECT_EQ(StoredCpus(), "3");
  EXPECT_EQ(uploader_->Status().error.Text(), "");
}

TEST_F(UploaderTest, ARefusedSpecDoesNotHoldUpTheStatus) {
  StartInSync();
  server_.before_write = [](const HttpRequest& request) {
    return request.url.find("/status") == std::string::npos ? 422 : 0;
  };
  Report report = WithCpus(2);
  report.labels["ours"] = "not valid";
  Publish(report);
  server_.Run(1s);
  EXPECT_EQ(StoredCpus(), "2");
  EXPECT_THAT(uploader_->Status().error.Text(), HasSubstr("422"));
}

TEST_F(UploaderTest, WithNothingDesiredADeletedObjectStaysDeleted) {
  StartInSync();
  uploader_->Publish(nullptr);
  server_.Delete();
  server_.Run(1min);
  EXPECT_THAT(server_.log, IsEmpty());
}

TEST_F(UploaderTest, ADryRunOnlyWatches) {
  server_.Edit(Yaml("metadata: {name: worker}"));
  Start(true);
  Publish(WithCpus(1));
  server_.Run(1min);
  EXPECT_THAT(server_.log, ElementsAre("LIST", "WATCH"));
  EXPECT_FALSE(uploader_->Status().in_sync);
  EXPECT_NE(uploader_->Status().live, nullptr);
}

TEST(LiveObject, IgnoresOlderVersionsUnlessReadAfresh) {
  LiveObject live;
  EXPECT_TRUE(live.Update(Yaml("metadata: {resourceVersion: '10'}").View(), false));
  EXPECT_FALSE(live.Update(Yaml("metadata: {resourceVersion: '9'}").View(), true));
  EXPECT_THAT(live.View(), IsJson("metadata: {resourceVersion: '10'}"));
  live.Reset(Yaml("metadata: {resourceVersion: '2'}").View());
  EXPECT_THAT(live.View(), IsJson("metadata: {resourceVersion: '2'}"));
}

}  // namespace
}  // namespace cnr
