#include "cnr/report_json.h"
#include "cnr/values.h"
#include "io/http/grpc.h"
#include "reporters/composer.h"
#include "reporters/disagreements.h"
#include "reporters/outside/drop_ins.h"
#include "reporters/outside/plugin_messages.h"
#include "reporters/outside/plugins.pb.h"
#include "tests/unit/support/nodes.h"

namespace reporters {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Key;
using testing::Not;
using testing::Pair;
using testing::StartsWith;

Contribution File(const std::string& name, const std::string& yaml) {
  Contribution contribution = ParseDropIn(yaml).contribution;
  contribution.name = name;
  contribution.health.Succeeded(std::chrono::system_clock::now());
  return contribution;
}

std::string Property(const std::string& name, const std::string& value) {
  return fmt::format("spec: {{nodeResourceProperties: [{{propertyName: {}, propertyValues: ['{}']}}]}}\n", name, value);
}

std::string Zones(const std::string& items) { return "status: {topologyZone: [" + items + "]}\n"; }

std::string Filler(size_t kibibytes, char letter = 'x') {
  std::string text(kibibytes << 10U, letter);
  return text;
}

// On two sockets with a NUMA node of eight CPUs each.
class OutsideContent : public testing::Test {
 protected:
  cnr::Report Compose(const std::vector<Contribution>& contributions) {
    return composer_.Compose(snapshot_, contributions);
  }

  std::map<std::string, std::string> Errors() const {
    std::map<std::string, std::string> errors;
    for (const Outcome& outcome : composer_.outcomes()) {
      if (!outcome.health.error.empty()) errors[outcome.name] = outcome.health.error.Text();
    }
    return errors;
  }

  snapshot::Snapshot snapshot_ =
      TestNode(kSingleNuma).Run(TestPod(Guaranteed(2)).Named("db"), {.cpus = Ids("0-1")}).Description();
  Composer composer_{{BuiltIn().begin(), BuiltIn().end()}};
};

TEST_F(OutsideContent, CannotChangeWhatIsBuiltIn) {
  const Json alone = cnr::ToJson(Compose({}), "worker");
  const Contribution rival = File("rival", R"(
spec: {nodeResourceProperties: [{propertyName: cpu, propertyQuantity: 99}]}
status:
  topologyPolicy: None
  resources: {capacity: {cpu: 99}, allocatable: {memory: 0}}
  conditions: [{type: SourcesHealthy, status: False}, {type: KubeletConfigConfirmed, status: False}]
  topologyZone:
  - type: Numa
    name: 0
    resources: {capacity: {cpu: 99}, allocatable: {cpu: 99}}
    allocations: [{consumer: default/db/uid-db, requests: {cpu: 0}}]
  - {type: Socket, name: 1, children: [{type: Numa, name: 1, resources: {allocatable: {memory: 1}}}]})");
  EXPECT_EQ(cnr::ToJson(Compose({rival}), "worker"), alone);
}

TEST_F(OutsideContent, AddsToANumaZoneWithOrWithoutItsSocket) {
  const cnr::Report report = Compose({File("cards", Zones(R"(
    {type: Numa, name: 1, resources: {capacity: {example.com/fpga: 1}}, children: [{type: FPGA, name: a}]},
    {type: Socket, name: 1, children: [{type: Numa, name: 1, children: [{type: FPGA, name: b}]}]},
    {type: Rack, name: r12})"))});
  EXPECT_THAT(report.zones, ElementsAre(Key(cnr::ZoneId{"Rack", "r12"}), Key(cnr::ZoneId{"Socket", "0"}),
                                        Key(cnr::ZoneId{"Socket", "1"})));
  const cnr::Zone& numa = report.zones.at({"Socket", "1"}).children.at({"Numa", "1"});
  EXPECT_EQ(numa.resources.capacity, Amounts("cpu: 8, memory: 16Gi, example.com/fpga: 1"));
  EXPECT_THAT(numa.children, ElementsAre(Key(cnr::ZoneId{"FPGA", "a"}), Key(cnr::ZoneId{"FPGA", "b"})));
}

TEST_F(OutsideContent, IsSetAsideWholeForASocketOrNumaZoneThatTheMachineLacks) {
  const cnr::Zones built_in = Compose({}).zones;
  for (const auto& [zone, message] :
       std::vector<Refusal>{{"{type: Numa, name: 2}", "no Numa zone \"2\""},
                            {"{type: Numa, name: '00'}", "no Numa zone \"00\""},
                            {"{type: Socket, name: 2}", "no Socket zone \"2\""},
                            {"{type: Socket, name: 0, children: [{type: Numa, name: 1}]}", "no Numa zone \"1\""},
                            {"{type: Numa, name: 0, children: [{type: Numa, name: 0}]}", "no Numa zone \"0\""},
                            {"{type: Rack, name: a, children: [{type: Socket, name: 0}]}", "no Socket zone \"0\""}}) {
    const cnr::Report report =
        Compose({File("bad", Property("lost", "a") + Zones(zone)), File("good", Property("kept", "a"))});
    EXPECT_THAT(Errors(), ElementsAre(Pair("bad", HasSubstr(message))));
    EXPECT_TRUE(report.zones == built_in) << zone;
    EXPECT_THAT(report.properties, AllOf(Contains(Key("kept")), Not(Contains(Key("lost")))));
    EXPECT_THAT(report.conditions.at("SourcesHealthy"),
                FieldsAre("False", "ReporterFailing", StartsWith("reporter bad: "), ""));
  }
}

TEST_F(OutsideContent, CannotMakeAnUnknownAmountAllocatable) {
  snapshot_.kubelet.reset();
  const cnr::Report report = Compose({File("a", Zones("{type: Numa, name: 0, resources: {allocatable: {cpu: 8}}}"))});
  EXPECT_EQ(report.zones.at({"Socket", "0"}).children.at({"Numa", "0"}).resources.allocatable, Amounts(""));
}

TEST_F(OutsideContent, OfTooMuchTogetherTheLargestIsSetAsideUntilThereIsRoom) {
  std::vector files = {File("large", Property("large", Filler(700))), File("medium", Property("medium", Filler(600))),
                       File("small", Property("small", "a"))};
  cnr::Report report = Compose(files);
  EXPECT_THAT(Errors(), ElementsAre(Pair("large", HasSubstr("does not fit"))));
  EXPECT_EQ(report.properties.count("large"), 0);
  EXPECT_EQ(report.properties.count("medium") + report.properties.count("small"), 2);
  files.erase(files.begin() + 1);
  EXPECT_EQ(Compose(files).properties.count("large"), 1);
  EXPECT_THAT(Errors(), IsEmpty());
}

TEST_F(OutsideContent, AnnotationsHaveALimitOfTheirOwnTogether) {
  const cnr::Report report = Compose({File("a", "metadata: {annotations: {a: " + Filler(80) + "}}"),
                                      File("b", "metadata: {annotations: {b: " + Filler(70) + "}}")});
  EXPECT_THAT(Errors(), ElementsAre(Key("a")));
  EXPECT_EQ(report.annotations.count("a"), 0);
  EXPECT_EQ(report.annotations.count("b"), 1);
}

TEST_F(OutsideContent, ThatIsSetAsideTakesNoRoomFromOthers) {
  Compose({File("bad", Property("bad", Filler(600)) + Zones("{type: Numa, name: 2}")),
           File("good", Property("good", Filler(700)))});
  EXPECT_THAT(Errors(), ElementsAre(Key("bad")));
}

TEST_F(OutsideContent, IsNeverNestedTooDeeplyForTheAgentToReadItsObjectBack) {
  std::string zone = "{type: Slot, name: a, resources: {resourcePools: [{poolName: a, minAllocatable: {cpu: 1}}]}}";
  int accepted = 0;
  for (int depth = 1; depth <= kMaxNesting / 2; ++depth) {
    zone = fmt::format("{{type: Slot, name: a, children: [{}]}}", zone);
    Contribution file;
    try {
      file = File("deep", Zones("{type: Numa, name: 0, children: [" + zone + "]}"));
    } catch (const std::runtime_error&) {
      break;
    }
    const Json event = Json::Object().Add("object", cnr::ToJson(Compose({file}), "worker"));
    EXPECT_NO_THROW(Json::Parse(event.Dump())) << depth << " levels";
    accepted += Errors().empty() ? 1 : 0;
  }
  EXPECT_GE(accepted, 5);
}

TEST_F(OutsideContent, DisagreementsNameBothSidesAndCompareAmountsByValue) {
  const std::string amounts = "{type: Numa, name: 0, resources: {capacity: {cpu: 9, memory: 16384Mi}}}";
  const cnr::Report report = Compose({File("a", Property("rack", "r1") + Zones(amounts)),
                                      File("b", Property("rack", "r2")), File("c", Property("rack", "r1"))});
  EXPECT_THAT(Disagreements(composer_.outcomes()),
              ElementsAre(FieldsAre("zone[Socket/0].zone[Numa/0].capacity[cpu]", "kubelet", "8", "a", "9"),
                          FieldsAre("property[rack]", "a", "r1", "b", "r2")));
  EXPECT_THAT(cnr::ValuesOf(report),
              IsSupersetOf({Pair("zone[Socket/0].zone[Numa/0].capacity[cpu]", "8"), Pair("property[rack]", "r1")}));
  EXPECT_THAT(Errors(), IsEmpty());
}

TEST_F(OutsideContent, ThatIsSetAsideDisagreesWithNobody) {
  Compose({File("a", Property("rack", "r1") + Zones("{type: Numa, name: 2}")), File("b", Property("rack", "r2"))});
  EXPECT_THAT(Disagreements(composer_.outcomes()), IsEmpty());
}

TEST(DropIn, ItsTimeMayHaveASpaceForTheT) {
  EXPECT_EQ(FormatTime(ParseDropIn("expires: 2031-01-01 01:30:00+01:00").expires.value()), "2031-01-01T00:30:00Z");
}

TEST(DropIn, ABadFileIsRefusedWithTheReason) {
  for (const Refusal& refusal :
       std::vector<Refusal>{{"version: 2", "version: this release reads version 1 only"},
                            {"kind: Pod", "kind: must be one of"},
                            {"specs: {}", "specs: unknown key"},
                            {"expires: tomorrow", "expires: is not an RFC 3339 time"},
                            {"expires: 2031-01-01T00:00:00Z+01:00", "expires: is not an RFC 3339 time"},
                            {"ttlSeconds: 0", "ttlSeconds: must be from 1"},
                            {"nodeSelector: [a]", "nodeSelector: expected a mapping"},
                            {Property("a", Filler(1280)), "its content is larger than the limit of 1280 KiB"},
                            // The API server stores each of these as six bytes.
                            {Property("a", Filler(256, '<')), "its content is larger than the limit of 1280 KiB"},
                            {"metadata: {annotations: {a: " + Filler(128) + "}}", "its annotations and the names"}})
    EXPECT_THAT(FailureOf([&] { ParseDropIn(refusal.input); }), StartsWith(refusal.message));
}

std::string Message(int section, const std::string& name, const std::string& json,
                    const std::string& kind = "CustomNodeResource") {
  wire::Contents message;
  wire::Content& content = *message.add_contents();
  content.mutable_kind()->set_group("node.katalyst.kubewharf.io");
  content.mutable_kind()->set_version("v1alpha1");
  content.mutable_kind()->set_kind(kind);
  wire::Field& field = *content.add_fields();
  field.set_section(section);
  field.set_name(name);
  field.set_json(json);
  return message.SerializeAsString();
}

// Messages that follow each other read as one with the contents of all.
TEST(PluginContent, FieldsAreMergedAndOtherKindsSkipped) {
  const cnr::Report report = ParsePluginContent(
      Message(2, "Labels", R"({"a": "first"})") + Message(2, "Labels", R"({"a": "second", "b": "second"})") +
      Message(1, "TopologyPolicy", R"("RestrictedPodLevel")") + Message(0, "Taints", "null") +
      Message(0, "Unschedulable", "rubbish", "Node"));
  EXPECT_TRUE(report ==
              (cnr::Report{.labels = {{"a", "first"}, {"b", "second"}}, .topology_policy = "RestrictedPodLevel"}));
}

TEST(PluginContent, RubbishIsRefusedWithTheReason) {
  for (const Refusal& refusal : std::vector<Refusal>{
           {"\xff\xff\xff", "its answer does not follow the protocol"},
           {Message(1, "Taints", "[]"), "it reports the unknown field \"Taints\" of field type 1"},
           {Message(7, "Taints", "[]"), "it reports the unknown field \"Taints\" of field type 7"},
           {Message(0, "Taints", "[{"), "Taints: "},
           {Message(2, "Annotations", "{\"a\": \"\xff\"}"), "Annotations: "},
           {Message(1, "TopologyZone", R"([{"type": "Rack", "name": "a", "children": [{"type": 1, "name": "b"}]}])"),
            "status.TopologyZone[0].children[0].type: expected text"}})
    EXPECT_THAT(FailureOf([&] { ParsePluginContent(refusal.input); }), StartsWith(refusal.message));
}

std::string Frame(const std::string& message) { return io::GrpcRequest("", "", message).body; }

TEST(GrpcFrames, MessagesComeWholeAndAtOnceWhereverTheBytesAreSplit) {
  const std::vector<std::string> messages = {"first", "", std::string(260, '\0'), "last"};
  std::string bytes;
  std::vector<size_t> ends;
  ends.reserve(messages.size());
  for (const std::string& message : messages) ends.push_back((bytes += Frame(message)).size());
  io::GrpcFrames bytewise;
  std::vector<std::string> trickled;
  for (size_t cut = 0; cut < bytes.size(); ++cut) {
    io::GrpcFrames frames;
    std::vector<std::string> found = frames.Add(bytes.substr(0, cut), 260);
    EXPECT_EQ(std::ssize(found), std::ranges::upper_bound(ends, cut) - ends.begin()) << cut;
    std::ranges::move(frames.Add(bytes.substr(cut), 260), std::back_inserter(found));
    EXPECT_EQ(found, messages) << cut;
    std::ranges::move(bytewise.Add(bytes.substr(cut, 1), 260), std::back_inserter(trickled));
  }
  EXPECT_EQ(trickled, messages);
}

TEST(GrpcFrames, ALargeOrCompressedMessageIsRefusedByItsHeader) {
  for (const Refusal& refusal : std::vector<Refusal>{{{"\0\0\0\4\1", 5}, "larger than the limit of 1 KiB"},
                                                     {{"\0\xff\xff\xff\xff", 5}, "larger than the limit of 1 KiB"},
                                                     {{"\1\0\0\0\1", 5}, "compressed"}})
    EXPECT_THAT(FailureOf([&] { io::GrpcFrames().Add(refusal.input, 1024); }), HasSubstr(refusal.message));
}

TestPod Binding(const std::string& name, const std::string& value = "true") {
  return TestPod(Guaranteed(2))
      .Named(name)
      .Metadata(fmt::format(R"(annotations: {{{}: '{{"numa_binding": "{}"}}'}})", kube::kMemoryAnnotation, value));
}

TEST(NumaBinding, APodWithoutCpusOfTheKubeletRaisesAConditionAndACaveat) {
  const TestNode node = TestNode().Run(Binding("a")).Run(Binding("b"));
  const auto names_them = HasSubstr("numa_binding pod default/a and 1 more");
  EXPECT_THAT(ReportKubelet(node.Description()).conditions,
              Contains(Pair("AllocationsComplete", FieldsAre("False", "PinnedByKatalyst", names_them, ""))));
  EXPECT_THAT(TextsOf(AnswerOn(node, TestPod(Guaranteed(1)).Manifest()).caveats), ElementsAre(names_them));
}

TEST(NumaBinding, APodThatIsPinnedWaitingFinishedOrNotAskingRaisesNeither) {
  kube::Pod finished = Binding("finished").Read();
  finished.finished = true;
  const TestNode node = TestNode()
                            .Run(Binding("pinned"), {.cpus = Ids("0-1")})
                            .Run(finished)
                            .Run(Binding("not-asking", "false"))
                            .Bind(Binding("waiting"));
  EXPECT_THAT(ReportKubelet(node.Description()).conditions, Not(Contains(Key("AllocationsComplete"))));
  EXPECT_THAT(TextsOf(AnswerOn(node, TestPod(Guaranteed(1)).Manifest()).caveats),
              Not(Contains(HasSubstr("numa_binding"))));
}

}  // namespace
}  // namespace reporters
