#include "cnr/admission/admission_state.h"

#include <random>

#include "cnr/admission/layout_records.h"
#include "estimator/fit/fit_json.h"
#include "tests/unit/support/fleets.h"

namespace cnr {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

AdmissionState Published(const snapshot::Snapshot& node) { return FindAdmissionState(CnrOf(node).View()).value(); }

snapshot::Snapshot Decoded(const AdmissionState& published, snapshot::Snapshot into = {}) {
  AdmissionDecoder().Decode(published, into);
  return into;
}

std::string FailureOf(const AdmissionState& published) {
  try {
    Decoded(published);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(LayoutText, ReadsBackAsTheSameMachine) {
  topology::Machine hybrid = MachineOf({.sockets = 1, .cores = 8});
  hybrid.cores = {Ids("0-1"), Ids("2"), Ids("3,7"), Ids("4-5"), Ids("6")};
  for (const topology::Machine& machine :
       {MachineOf({}), MachineOf({.numa_per_socket = 2, .threads = 4, .hugepages = {{kGi, 2}}, .cores_per_cache = 4}),
        MachineOf({.numa_without_cpus = 2}), hybrid}) {
    EXPECT_EQ(ParseLayout(LayoutText(machine)), machine) << LayoutText(machine);
  }
}

TEST(LayoutText, HasOneRecordForAllTheCoresOfARegularMachine) {
  EXPECT_THAT(LayoutText(MachineOf({.cores = 48, .threads = 2})), testing::EndsWith(";cores 0-191 96;"));
}

TEST(AdmissionState, GivesTheSameAnswersAsTheNodeItself) {
  TestNode node("restricted", std::string(kStaticMemory) + ", cpuManagerPolicyOptions: {full-pcpus-only: 'true'}",
                {.numa_per_socket = 2, .cores = 4, .threads = 2, .hugepages = {{kGi, 2}}});
  node.Devices(kGpu, 2, Ids("0")).Devices(kGpu, 2, Ids("2")).Devices(kNic, 3, {});
  node.Run(
      TestPod(Guaranteed(2, "20Gi", "example.com/gpu: 1")).Named("wide"),
      {.cpus = Ids("0,16"), .memory = {{"memory", 20 * kGi, Ids("0-1")}}, .devices = {{{kGpu, "device-1"}, Ids("0")}}});
  node.Run(TestPod(Guaranteed(4, "1Gi", "hugepages-1Gi: 1Gi")).Named("paged"),
           {.cpus = Ids("8-9,24-25"), .memory = {{"hugepages-1Gi", kGi, Ids("2")}, {"memory", kGi, Ids("2")}}});
  // It holds nothing in any zone, so the state names it in full.
  node.Run(TestPod(Limits("example.com/nic: 2")).Named("net"),
           {.devices = {{{kNic, "device-4"}, {}}, {{kNic, "device-6"}, {}}}});
  const snapshot::Snapshot own = node.Description();
  const snapshot::Snapshot remote = Decoded(Published(own), own);
  std::mt19937 random(7);
  for (int i = 0; i < 200; ++i) {
    const std::string more = fmt::format("example.com/gpu: {}, example.com/nic: {}, hugepages-1Gi: {}Gi", random() % 3,
                                         random() % 3, random() % 3);
    const std::string pod =
        TestPod(Guaranteed(1 + (random() % 18), fmt::format("{}Gi", 1 + (random() % 20)), more)).Manifest();
    const estimator::FitOptions options{.evict = true, .priority = 5};
    ASSERT_EQ(ToJson(AnswerOn(remote, pod, options), {}).Dump(), ToJson(AnswerOn(own, pod, options), {}).Dump()) << pod;
  }
}

TEST(AdmissionState, KeepsWhatTheWarningsAboutDevicesNeed) {
  TestNode node(kSingleNuma);
  node.spec.machine.devices = {{.kind = topology::DeviceKind::kGpu,
                                .address = "0000:3b:00.0",
                                .name = "0000:3b:00.0",
                                .pcie_switch = "0000:3a:00.0",
                                .uuid = "GPU-1"},
                               {.kind = topology::DeviceKind::kNic,
                                .address = "0000:5e:00.0",
                                .name = "eth0",
                                .virtual_functions = {"0000:5e:02.0"}}};
  node.spec.devices = {
      {{kGpu, "GPU-1::0"}, Ids("0")}, {{kGpu, "GPU-1::1"}, Ids("0")}, {{kNic, "0000:5e:02.0"}, Ids("0")}};
  const snapshot::Snapshot own = node.Description();
  const TestPod pod(Limits("example.com/gpu: 2, example.com/nic: 1"));
  ASSERT_EQ(FitOn(own, pod).workload.warnings.size(), 2);
  EXPECT_EQ(FitOn(Decoded(Published(own), own), pod).workload.warnings, FitOn(own, pod).workload.warnings);
}

TEST(AdmissionState, DoesNotGrowWithTheNumberOfLikeDevicesAndNamesNoNode) {
  const AdmissionState published = Published(TestNode().Devices(kGpu, 5000, Ids("1")).Description());
  EXPECT_THAT(published.state, HasSubstr("devices example.com/gpu 1 5000 healthy"));
  EXPECT_LT(published.state.size(), 100);
  EXPECT_THAT(published.layout + published.config + published.state, Not(HasSubstr("worker")));
}

TEST(AdmissionState, TellsPodsApartWhoseUidsBeginAlike) {
  const snapshot::Snapshot own = TestNode()
                                     .Run(TestPod(Guaranteed(1)).Named("db-1"), {Ids("1")})
                                     .Run(TestPod(Guaranteed(1)).Named("db-10"), {Ids("2")})
                                     .Description();
  EXPECT_EQ(Decoded(Published(own)).kubelet->holders, own.kubelet->holders);
}

TEST(AdmissionState, HasOnlyTheGatesThatCanChangeAnAnswer) {
  const TestNode node("none", "featureGates: {PodLevelResources: false, SomethingElse: true}");
  EXPECT_THAT(Decoded(Published(node.Description())).kubelet_config->feature_gates,
              ElementsAre(testing::Pair("PodLevelResources", "false")));
}

TEST(AdmissionState, EqualMachinesShareOne) {
  const AdmissionState published = Published(TestNode().Description());
  AdmissionDecoder decoder;
  snapshot::Snapshot first;
  snapshot::Snapshot second;
  decoder.Decode(published, first);
  decoder.Decode(published, second);
  EXPECT_EQ(first.machine, second.machine);
}

TEST(AdmissionState, DamageIsRefusedAndNeverReadAsFree) {
  const AdmissionState good = Published(TestNode().Description());
  for (const auto& [record, message] : {std::pair("pod ffff c1", "not one of the zones' consumers"),
                                        {"pod a/b/c d0:0+1", "is not a number"},
                                        {"pod a/b/c m-1@0", "is not a size"},
                                        {"memory 0", "too few words"},
                                        {"devices x 0 2000000 healthy -", "is not a number"},
                                        {"needs more", "needs a reader that knows \"more\""}}) {
    AdmissionState bad = good;
    bad.state += record;
    EXPECT_THAT(FailureOf(bad), HasSubstr(message));
  }
  for (const auto& [layout, message] :
       {std::pair("", "states no version"),
        {"version 1;", "at least one CPU"},
        {"version 1;cores 0-2 1", "not among its CPUs"},
        {"version 1;socket 0 0-1;numa 0 0 1Gi - -;cores 0-1 -", "just the sockets' CPUs"}}) {
    AdmissionState bad = good;
    bad.layout = layout;
    EXPECT_THAT(FailureOf(bad), HasSubstr(message));
  }
}

}  // namespace
}  // namespace cnr
