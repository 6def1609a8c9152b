#include "cnr/report_reader.h"

#include <fmt/core.h>

#include "cnr/report_json.h"
#include "cnr/upload/uploader.h"
#include "tests/unit/support/fake_api_server.h"
#include "tests/unit/support/values.h"

namespace cnr {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Key;
using testing::StartsWith;

constexpr std::array kAuthors = {Author::kPerson, Author::kPlugin};
constexpr const char* kRepair = "node.katalyst.kubewharf.io/Repair";

Report Read(const std::string& yaml, Author author = Author::kPerson) { return ReadReport(Yaml(yaml).View(), author); }

std::string Complaint(const std::string& yaml, Author author) {
  SCOPED_TRACE(yaml);
  return FailureOf([&] { Read(yaml, author); });
}

std::string WithTaint(const std::string& fields) {
  return fmt::format("spec: {{taints: [{{key: {}, {}}}]}}", kRepair, fields);
}

TEST(ReadReport, AFullObjectComesOutAsItWentIn) {
  const Json object = Yaml(R"(
apiVersion: node.katalyst.kubewharf.io/v1alpha1
kind: CustomNodeResource
metadata: {name: worker, labels: {example.com/row: b}, annotations: {example.com/note: "any <text> at all"}}
spec:
  nodeResourceProperties:
  - {propertyName: nbw, propertyQuantity: "-1"}
  - {propertyName: rack, propertyValues: [r12, r03]}
  taints:
  - {key: node.katalyst.kubewharf.io/Repair, value: fan, effect: NoExecute, qosLevel: shared_cores}
status:
  topologyPolicy: RestrictedPodLevel
  resources:
    capacity: {example.com/fpga: "2", memory: 1Gi}
    allocatable: {}
    resourcePackages: [{packageName: small, allocatable: {cpu: 500m}, attributes: [{name: tier, value: low}]}]
    resourcePools:
    - {poolName: batch, minAllocatable: {cpu: "1"}, maxAllocatable: {cpu: "4"}, attributes: [{name: tier, value: ""}]}
  topologyZone:
  - type: Socket
    name: "0"
    resources: {}
    children:
    - type: Numa
      name: "0"
      resources: {capacity: {cpu: "8"}, allocatable: {cpu: "7"}}
      attributes: [{name: colour, value: red}]
      allocations: [{consumer: default/db/uid-1, requests: {cpu: "2"}}]
      siblings: [{type: Numa, name: "1", attributes: [{name: distance, value: "12"}]}]
      children: [{type: FPGA, name: fpga0, resources: {resourcePools: [{poolName: inner}]}}]
  conditions: [{type: FanOk, status: "False", reason: Stuck, message: it does not turn}]
  nodeMetricStatus:
    updateTime: "2030-01-02T03:04:05Z"
    nodeMetric: {genericUsage: {cpu: 1500m}, numaUsage: [{numaId: 0, usage: {cpu: 1500m}}]}
    groupMetric:
    - {QoSLevel: shared_cores, genericUsage: {memory: 1Mi}, podList: [default/db]}
    - {QoSLevel: reclaimed_cores, numaUsage: [{numaId: 1, usage: {}}]}
)");
  for (const Author author : kAuthors) EXPECT_EQ(ToJson(ReadReport(object.View(), author), "worker"), object);
}

TEST(ReadReport, TakesWhatYamlMakesOfUnquotedValues) {
  const Report report = Read(R"(status:
  topologyZone: [{type: Numa, name: 1, resources: {capacity: {cpu: 0.5}}}]
  conditions: [{type: Up, status: True}, {type: Down, status: False}])");
  EXPECT_EQ(report.zones.at({"Numa", "1"}).resources.capacity, Amounts("cpu: 500m"));
  EXPECT_EQ(report.conditions, (Conditions{{"Up", {"True"}}, {"Down", {"False"}}}));
}

TEST(ReadReport, NamesTheBadField) {
  const std::string metrics = "status: {nodeMetricStatus: {updateTime: '2030-01-01T00:00:00Z', ";
  const std::vector<Refusal> refusals = {
      {"spec: []", "spec: expected a mapping"},
      {"metadata: {labels: {'a b': c}}", "metadata.labels.a b: the key is not"},
      {"metadata: {labels: {a: 'b c'}}", "metadata.labels.a: must be up to 63"},
      {"metadata: {annotations: {a: 1}}", "metadata.annotations.a: expected text"},
      {fmt::format("metadata: {{annotations: {{{}: a}}}}", kOwnedAnnotation), "metadata.annotations.node.katalyst"},
      {"spec: {nodeResourceProperties: [{propertyName: a, propertyValues: b}]}",
       "spec.nodeResourceProperties[0].propertyValues: expected a list"},
      {"spec: {nodeResourceProperties: [{propertyName: a, propertyValues: [b, 1]}]}",
       "spec.nodeResourceProperties[0].propertyValues[1]: expected text"},
      {"spec: {nodeResourceProperties: [{propertyName: a, propertyQuantity: lots}]}",
       "spec.nodeResourceProperties[0].propertyQuantity: "},
      {"spec: {taints: [{key: theirs/a, effect: NoSchedule, qosLevel: shared_cores}]}",
       "spec.taints[0].key: must begin with node.katalyst.kubewharf.io/"},
      {WithTaint("qosLevel: shared_cores"), "spec.taints[0].effect: is missing"},
      {WithTaint("effect: Never, qosLevel: shared_cores"), "spec.taints[0].effect: must be one of"},
      {WithTaint("effect: NoSchedule"), "spec.taints[0].qosLevel: is missing"},
      {WithTaint("effect: NoSchedule, qosLevel: gold"), "spec.taints[0].qosLevel: must be one of"},
      {WithTaint("effect: NoSchedule, qosLevel: shared_cores, timeAdded: today"), "spec.taints[0].timeAdded: is not"},
      {"status: {topologyPolicy: 1}", "status.topologyPolicy: expected text"},
      {"status: {resources: {capacity: {cpu: -1}}}", "status.resources.capacity.cpu: must not be negative"},
      {"status: {conditions: [{status: 'True'}]}", "status.conditions[0].type: is missing"},
      {"status: {conditions: [{type: A}]}", "status.conditions[0].status: is missing"},
      {"status: {conditions: [{type: A, status: Maybe}]}", "status.conditions[0].status: must be one of"},
      {"status: {conditions: [{type: A, status: Unknown, lastHeartbeatTime: 5}]}",
       "status.conditions[0].lastHeartbeatTime: is not"},
      {"status: {nodeMetricStatus: {}}", "status.nodeMetricStatus.updateTime: is missing"},
      {metrics + "nodeMetric: {numaUsage: [{numaId: -1, usage: {}}]}}}",
       "status.nodeMetricStatus.nodeMetric.numaUsage[0].numaId: must be from 0"},
      {metrics + "nodeMetric: {numaUsage: [{numaId: 0}]}}}",
       "status.nodeMetricStatus.nodeMetric.numaUsage[0].usage: is missing"},
      {metrics + "groupMetric: [{QoSLevel: gold}]}}", "status.nodeMetricStatus.groupMetric[0].QoSLevel: must be one"},
  };
  for (const Author author : kAuthors) {
    for (const auto& [input, message] : refusals) EXPECT_THAT(Complaint(input, author), StartsWith(message));
  }
}

// Each input is a zone, and each message begins below it.
void ExpectRefusedAtEveryDepth(const std::vector<Refusal>& refusals, Author author) {
  for (auto [zone, message] : refusals) {
    for (int depth = 0; depth < 5; ++depth) {
      EXPECT_THAT(Complaint(fmt::format("status: {{topologyZone: [{}]}}", zone), author),
                  StartsWith("status.topologyZone[0]" + message));
      zone = fmt::format("{{type: Shelf, name: outer, children: [{{type: Slot, name: good}}, {}]}}", zone);
      message.insert(0, ".children[1]");
    }
  }
}

std::string ZoneWith(const std::string& fields) { return "{type: Card, name: a, " + fields + "}"; }

TEST(ReadReport, NamesTheBadFieldOfAZoneAtEveryDepth) {
  const std::vector<Refusal> refusals = {
      {"card", ": expected a mapping"},
      {"{name: a}", ".type: is missing"},
      {"{type: Card}", ".name: is missing"},
      {"{type: Card, name: ''}", ".name: must not be empty"},
      {"{type: Card, name: 1.5}", ".name: expected a whole number"},
      {ZoneWith("children: {}"), ".children: expected a list"},
      {ZoneWith("resources: []"), ".resources: expected a mapping"},
      {ZoneWith("resources: {capacity: {cpu: lots}}"), ".resources.capacity.cpu: "},
      {ZoneWith("resources: {capacity: {cpu: null}}"), ".resources.capacity.cpu: is missing"},
      {ZoneWith("resources: {allocatable: {cpu: -1m}}"), ".resources.allocatable.cpu: must not be negative"},
      {ZoneWith("resources: {allocatable: {a/b/c: 1}}"), ".resources.allocatable.a/b/c: needs a resource's name"},
      {ZoneWith("resources: {resourcePackages: [{}]}"), ".resources.resourcePackages[0].packageName: is missing"},
      {ZoneWith("resources: {resourcePools: [{poolName: a, maxAllocatable: 4}]}"),
       ".resources.resourcePools[0].maxAllocatable: expected a mapping"},
      {ZoneWith("attributes: {a: b}"), ".attributes: expected a list"},
      {ZoneWith("attributes: [{name: a}]"), ".attributes[0].value: is missing"},
      {ZoneWith("attributes: [{name: a, value: 1}]"), ".attributes[0].value: expected text"},
      {ZoneWith("allocations: [{consumer: default/db}]"), ".allocations[0].consumer: must be NAMESPACE/NAME/UID"},
      {ZoneWith("allocations: [{consumer: a/b/c, requests: {cpu: [1]}}]"), ".allocations[0].requests.cpu: expected"},
      {ZoneWith("siblings: [{name: b}]"), ".siblings[0].type: is missing"},
      {ZoneWith("siblings: [{type: Card, name: b, attributes: [{value: c}]}]"),
       ".siblings[0].attributes[0].name: is missing"},
  };
  for (const Author author : kAuthors) ExpectRefusedAtEveryDepth(refusals, author);
}

TEST(ReadReport, APersonsUnknownKeysAndRepeatedItemsAreMistakes) {
  ExpectRefusedAtEveryDepth(
      {{ZoneWith("childern: []"), ".childern: unknown key"},
       {ZoneWith("Attributes: []"), ".Attributes: unknown key"},
       {ZoneWith("resources: {cpu: 1}"), ".resources.cpu: unknown key"},
       {ZoneWith("attributes: [{name: a, value: b}, {name: a, value: b}]"), ".attributes[1]: repeats"},
       {ZoneWith("children: [{type: Port, name: 1}, {type: Port, name: '1'}]"), ".children[1]: repeats"}},
      Author::kPerson);
  for (const auto& [input, message] :
       std::vector<Refusal>{{"metadata: {finalizers: [a]}", "metadata.finalizers: unknown key"},
                            {"spec: {properties: []}", "spec.properties: unknown key"},
                            {"spec: {nodeResourceProperties: [{propertyName: ''}]}",
                             "spec.nodeResourceProperties[0].propertyName: must"},
                            {"status: {conditions: [{type: A, status: True}, {type: A, status: False}]}",
                             "status.conditions[1]: repeats"}})
    EXPECT_THAT(Complaint(input, Author::kPerson), StartsWith(message));
}

TEST(ReadReport, APluginGetsTheLeniencyOfKatalyst) {
  const std::string sloppy = R"(
spec:
  NodeResourceProperties:
  - {PROPERTYNAME: rack, propertyvalues: [first], unit: none}
  - null
  - {propertyName: ""}
  - {propertyName: rack, propertyValues: [second]}
  Taints: null
status:
  TopologyZone:
  - {Type: Socket, Name: "0", Attributes: [{Name: a, Value: first}], Children: [{type: NIC, name: eth0, extra: 1}]}
  - null
  - {type: Socket, name: "0", attributes: [{name: a, value: second}], children: [{type: NIC, name: eth1}]})";
  const std::string tidy = R"(
spec: {nodeResourceProperties: [{propertyName: rack, propertyValues: [first]}]}
status:
  topologyZone:
  - type: Socket
    name: "0"
    attributes: [{name: a, value: first}]
    children: [{type: NIC, name: eth0}, {type: NIC, name: eth1}])";
  EXPECT_EQ(ToJson(Read(sloppy, Author::kPlugin), "worker"), ToJson(Read(tidy), "worker"));
}

TEST(ReadReport, TheOldTaintEffectIsNoScheduleOnReclaimedCores) {
  for (const Author author : kAuthors) {
    EXPECT_THAT(Read(WithTaint("effect: NoScheduleForReclaimedTasks"), author).taints,
                ElementsAre(Key(TaintId{kRepair, "reclaimed_cores", "NoSchedule"})));
  }
}

class PublishedReport : public testing::Test {
 protected:
  PublishedReport() { Restart(); }

  void Restart() {
    uploader_ =
        std::make_unique<Uploader>(loop_, client_, Uploader::Options{.kind = kCnrKind, .node_name = "worker"}, [] {});
  }

  // Makes the server prune as the CRD of 2023 does, or stop doing so.
  void DropQosLevels(bool drop) {
    server_.admission = {};
    server_.before_write = [this, drop](const io::HttpRequest& request) {
      const Json body = Json::Parse(request.body);
      server_.admission = {};
      if (!drop || !body["spec"]["taints"].Exists()) return 0;
      Json taints = Json::ArrayOf(body["spec"]["taints"].Items(),
                                  [](JsonView taint) { return ApplyMergePatch(taint, Yaml("qosLevel: null").View()); });
      server_.admission = Json::Object().Add("spec", Json::Object().Add("taints", std::move(taints)));
      return 0;
    };
  }

  // Returns how many writes that took, until long after.
  int64_t Publish(const Report& report) {
    const int64_t before = uploader_->Status().writes;
    uploader_->Publish(std::make_shared<const DesiredObject>(DesiredObject{ToJson(report, "worker"), "node-uid"}));
    server_.Run(2min);
    EXPECT_TRUE(uploader_->Status().in_sync);
    return uploader_->Status().writes - before;
  }

  Json StoredSpec() const { return Json::Object().Add("spec", Json(server_.object()["spec"])); }
  JsonView StoredMetrics() const { return server_.object()["status"]["nodeMetricStatus"]; }

  FakeLoop loop_;
  FakeTransport transport_;
  FakeApiServer server_{loop_, transport_};
  kube::ApiClient client_{loop_, transport_, {.server = "https://api.test"}};
  std::unique_ptr<Uploader> uploader_;
};

constexpr const char* kTodaysForm = "effect: NoSchedule, qosLevel: reclaimed_cores";

TEST_F(PublishedReport, ATaintIsWrittenInTodaysFormWhereTheLevelIsStored) {
  EXPECT_EQ(Publish(Read(WithTaint("effect: NoScheduleForReclaimedTasks"))), 2);
  EXPECT_THAT(StoredSpec(), IsJson(WithTaint(kTodaysForm)));
}

TEST_F(PublishedReport, ATaintThatLostItsLevelIsWrittenOnceMoreWithTheOldEffect) {
  DropQosLevels(true);
  Publish({});
  EXPECT_EQ(Publish(Read(WithTaint(kTodaysForm))), 2);
  EXPECT_THAT(StoredSpec(), IsJson(WithTaint("effect: NoScheduleForReclaimedTasks")));
  Restart();
  EXPECT_EQ(Publish(Read(WithTaint(kTodaysForm))), 0);
  EXPECT_EQ(Publish({}), 1);
  EXPECT_THAT(server_.object()["spec"]["taints"].Items(), IsEmpty());
}

TEST_F(PublishedReport, ATaintThatTheOldEffectDoesNotMeanKeepsItsOwn) {
  DropQosLevels(true);
  Publish({});
  EXPECT_EQ(Publish(Read(WithTaint("effect: NoExecute, qosLevel: reclaimed_cores"))), 1);
  EXPECT_THAT(StoredSpec(), IsJson(WithTaint("effect: NoExecute")));
  EXPECT_EQ(Publish(Read(WithTaint("effect: NoSchedule, qosLevel: shared_cores"))), 1);
  EXPECT_THAT(StoredSpec(), IsJson(WithTaint("effect: NoSchedule")));
}

TEST_F(PublishedReport, AfterACrdUpgradeTheNextChangeOfTaintsRestoresTodaysForm) {
  DropQosLevels(true);
  Publish(Read(WithTaint(kTodaysForm)));
  DropQosLevels(false);
  const std::string changed = WithTaint(fmt::format("value: fan, {}", kTodaysForm));
  EXPECT_EQ(Publish(Read(changed)), 2);
  EXPECT_THAT(StoredSpec(), IsJson(changed));
}

TEST_F(PublishedReport, AnotherWritersMetricsStay) {
  Publish({});
  server_.Edit(Yaml("status: {nodeMetricStatus: {updateTime: '2030-01-01T00:00:00Z'}}"));
  EXPECT_EQ(Publish({.topology_policy = "RestrictedPodLevel"}), 1);
  EXPECT_THAT(StoredMetrics(), IsJson("updateTime: '2030-01-01T00:00:00Z'"));
}

TEST_F(PublishedReport, OurMetricsAreWithdrawnAfterARestartAndTheFieldIsThenFreeForOthers) {
  Publish({.metrics = Metrics{.updated_at = "2030-01-01T00:00:00Z"}});
  EXPECT_TRUE(StoredMetrics().Exists());
  Restart();
  Publish({});
  EXPECT_FALSE(StoredMetrics().Exists());
  server_.Edit(Yaml("status: {nodeMetricStatus: {updateTime: '2031-01-01T00:00:00Z'}}"));
  EXPECT_EQ(Publish({}), 0);
  EXPECT_TRUE(StoredMetrics().Exists());
}

}  // namespace
}  // namespace cnr
