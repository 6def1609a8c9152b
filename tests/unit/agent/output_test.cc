#include "agent/api/routes.h"
#include "agent/api/status.h"
#include "cli/text/status_text.h"
#include "cli/text/tree.h"
#include "cnr/report_json.h"
#include "tests/unit/support/values.h"

namespace agent {
namespace {

using cli::RenderTree;
using cli::StatusText;
using snapshot::Source;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// Clears the screen and starts a line of its own.
constexpr const char* kHostile = "\x1b[2J\nforged";

auto IsEscaped() {
  return AllOf(HasSubstr(R"(\x1b[2J\x0aforged)"), Not(HasSubstr("\x1b")), Not(HasSubstr("\nforged")));
}

View ViewOf(const snapshot::SourceHealth& source) {
  return {.node_name = "worker",
          .snapshot = std::make_shared<const snapshot::Snapshot>(snapshot::Snapshot{.sources = {source}}),
          .cnr = std::make_shared<const cnr::DesiredObject>(cnr::DesiredObject{cnr::ToJson({}, "worker"), "node-uid"})};
}

View Healthy() { return ViewOf({Source::kKubelet, {.last_success = WallTime()}}); }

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

View BesideAnotherAgent(const std::string& its_policy) {
  View view = Healthy();
  view.cluster = std::make_shared<const kube::Cluster>(kube::Cluster{.server = "https://api.test"});
  view.upload = {.listed = true,
                 .live = std::make_shared<const Json>(cnr::ToJson({.topology_policy = its_policy}, "worker")),
                 .desired = view.cnr};
  return view;
}

TEST(Status, ATrialShowsHowTheLiveObjectDiffers) {
  const Json status = StatusJson(BesideAnotherAgent("NumericPodLevel"));
  EXPECT_EQ(status["mode"].String(), "no-publish");
  EXPECT_THAT(status["cnr"]["differences"].Items(),
              testing::Contains(IsJson("{path: status.topologyPolicy, live: NumericPodLevel, ours: None}")));
  EXPECT_THAT(StatusText(status.View()), AllOf(HasSubstr("live: NumericPodLevel"), HasSubstr("ours: None")));
}

TEST(Status, WhileASourceFailsOnlyOutsideReportersAddProblemsOfTheirOwn) {
  View view = ViewOf({Source::kKubelet, {.error = {"no kubelet"}}});
  view.reporters = {{.name = "built:in", .health = {.error = {"follows from that"}}},
                    {.name = "site", .origin = reporters::Origin::kFile, .health = {.error = {"bad file"}}}};
  const std::vector<Problem> problems = ProblemsOf(view);
  ASSERT_EQ(problems.size(), 2);
  EXPECT_THAT(problems.back().Text(), HasSubstr("bad file"));
}

TEST(Status, EscapesOtherPeoplesText) {
  View view = BesideAnotherAgent(kHostile);
  view.snapshot = ViewOf({Source::kKubelet, {.error = {kHostile}}}).snapshot;
  view.reporters = {{.name = kHostile, .health = {.error = {kHostile}}}};
  view.upload.value().error = {kHostile};
  view.upload.value().competing_writer = kHostile;
  EXPECT_THAT(StatusText(StatusJson(view).View()), IsEscaped());
}

TEST(RenderTree, ShowsZonesInNumericOrderWithRoundedSizesAndHolders) {
  cnr::Report report{.resources = {Amounts("cpu: 16"), Amounts("cpu: 15")}};
  cnr::Zones& nodes = report.zones[{"Socket", "0"}].children;
  nodes[{"Numa", "10"}].resources = {Amounts("cpu: 8"), Amounts("")};
  nodes[{"Numa", "2"}] = {
      .resources = {Amounts("cpu: 8, memory: 15917356Ki, hugepages-2Mi: 0"), Amounts("cpu: 7, memory: 15917356Ki")},
      .attributes = {{"cpu_lists", "0-7"}},
      .allocations = {{"shop/web/uid", Amounts("cpu: 2")}}};
  EXPECT_THAT(RenderTree(report, "worker"), StartsWith(R"(worker  cpu 15/16
└─ Socket 0
   ├─ Numa 2  cpu 7/8, memory 15.2Gi  (CPUs 0-7)
   │    shop/web holds cpu 2
   └─ Numa 10  cpu ?/8
)"));
}

TEST(RenderTree, EscapesOtherPeoplesText) {
  cnr::Report report{.properties = {{kHostile, {.values = {kHostile}}}},
                     .taints = {{{kHostile, kHostile, kHostile}, kHostile}},
                     .topology_policy = kHostile,
                     .conditions = {{kHostile, {kHostile, kHostile, kHostile}}}};
  const kube::ResourceList amounts = {{kHostile, kube::Quantity::Count(1)}};
  report.zones[{kHostile, kHostile}] = {
      .resources = {amounts, amounts}, .attributes = {{kHostile, kHostile}}, .allocations = {{kHostile, amounts}}};
  EXPECT_THAT(RenderTree(report, kHostile), IsEscaped());
}

}  // namespace
}  // namespace agent
