#include <unistd.h>

#include <cmath>
#include <random>

#include "reporters/usage/monitor.h"
#include "reporters/usage/node_metrics.h"
#include "tests/unit/support/fakes.h"
#include "tests/unit/support/nodes.h"
#include "tests/unit/support/temp_folder.h"

namespace reporters {
namespace {

using namespace std::chrono_literals;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::Pair;
using topology::Bytes;

// Throughout, NUMA node 0 has CPUs 0-7 and node 1 has 8-15, and each has 16Gi.

TEST(PodCgroups, ReadsBothVersionsUnderBothDrivers) {
  const Bytes page = getpagesize();
  for (const Path pod : {"kubepods/pod12-ab", "kubepods/burstable/pod12-ab", "custom/kubepods/besteffort/pod12-ab",
                         "kubepods.slice/kubepods-pod12_ab.slice",
                         "kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod12_ab.slice",
                         "kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-pod12_ab.slice"}) {
    const TempFolder root;
    root.Write("v1/cpu,cpuacct" / pod / "cpuacct.usage", "7000000\n");
    root.Link("v1/cpuacct", "cpu,cpuacct");
    root.Write("v1/memory" / pod / "memory.numa_stat",
               "anon=0 N0=0 N1=0\nhierarchical_file=90 N0=90 N1=0\nhierarchical_anon=5 N0=2 N1=3\n");
    root.Write("v2/cgroup.controllers", "cpu memory\n");
    root.Write("v2" / pod / "cpu.stat", "usage_usec 7000\nuser_usec 5000\n");
    root.Write("v2" / pod / "memory.numa_stat",
               fmt::format("anon N0={} N1={}\nfile N0=90 N1=0\nshmem N0=0 N1={}\nanon_thp N0=9 N1=9\n", 2 * page, page,
                           2 * page));
    for (const char* version : {"v1", "v2"}) {
      EXPECT_THAT(
          PodCgroups(root.path() / version).Read({"12-ab", "missing"}, MachineOf({})),
          ElementsAre(Pair("12-ab", FieldsAre(7000, ElementsAre(Pair(0_numa, 2 * page), Pair(1_numa, 3 * page))))))
          << version << " " << pod;
    }
  }
}

TEST(PodCgroups, FollowsPodsAndSpreadsATotalOverTheNodesThatHaveMemory) {
  const TempFolder root;
  root.Write("cgroup.controllers", "");
  topology::Machine machine = MachineOf({.sockets = 3});
  machine.numa_nodes[1].memory = 0;
  PodCgroups cgroups(root.path());
  EXPECT_THAT(cgroups.Read({"a"}, machine), IsEmpty());
  root.Write("kubepods/poda/cpu.stat", "usage_usec 1\n");
  EXPECT_THAT(cgroups.Read({"a"}, machine), IsEmpty());
  root.Write("kubepods/poda/memory.stat", "anon 600\nfile 9000\nshmem 200\n");
  EXPECT_THAT(cgroups.Read({"a"}, machine).at("a").memory,
              ElementsAre(Pair(0_numa, 400), Pair(1_numa, 0), Pair(2_numa, 400)));
  root.Remove("kubepods/poda");
  EXPECT_THAT(cgroups.Read({"a"}, machine), IsEmpty());
}

// What happens in ten seconds.
struct Activity {
  std::map<std::string, double> busy = {{"0-15", 0}};  // The share of the time, by list of CPUs. Others are not seen.
  std::array<Bytes, 2> used = {};
  std::map<std::string, PodCounters> pods;
  std::optional<double> cpu_stall;
  std::optional<double> memory_stall;
  int64_t pages_scanned = 1000;
};

PodCounters Using(int64_t cpus, Bytes first = 0, Bytes second = 0) {
  return {cpus * 10'000'000, {{0_numa, first}, {1_numa, second}}};
}

TestPod AtLevel(const std::string& name, const std::string& level) {
  return TestPod().Named(name).Metadata(fmt::format("annotations: {{{}: {}}}", kube::kQosLevelAnnotation, level));
}

class UsageTest : public testing::Test {
 protected:
  Interval During(const Activity& activity) {
    snapshot_ = node_.Description();
    before_ = {};
    after_ = {.at = before_.at + 10s, .cpu_stall = activity.cpu_stall, .memory_stall = activity.memory_stall};
    before_.pages_scanned = 7;
    after_.pages_scanned = 7 + activity.pages_scanned;
    for (const auto& [cpus, share] : activity.busy) {
      for (const topology::CpuId cpu : topology::CpuSet::Parse(cpus)) {
        before_.cpus[cpu] = {500, 500};
        after_.cpus[cpu] = {500 + std::llround(1000 * (1 - share)), 1500};
      }
    }
    for (const unsigned id : {0U, 1U})
      after_.memory[topology::NumaId{id}] = {16 * kGi, activity.used[id], (16 * kGi) - activity.used[id]};
    after_.pods = activity.pods;
    for (const auto& [uid, counters] : activity.pods) before_.pods[uid];
    return {snapshot_, before_, after_};
  }

  TestNode node_;
  snapshot::Snapshot snapshot_;
  Sample before_;
  Sample after_;
};

// Of each NUMA node, and then of the whole.
std::vector<double> Figures(const cnr::Report& report, const char* resource, double unit) {
  std::vector<double> figures;
  const auto add = [&](const cnr::Resources& resources) {
    EXPECT_EQ(resources.capacity, resources.allocatable);
    figures.push_back(static_cast<double>(resources.allocatable->at(resource).Value()) / unit);
  };
  for (const auto& [id, socket] : report.zones) add(socket.children.at({"Numa", id.name}).resources);
  add(report.resources);
  return figures;
}
std::vector<double> Cpus(const cnr::Report& report) { return Figures(report, kube::kReclaimedCpu, 1000); }
std::vector<double> Gibibytes(const cnr::Report& report) { return Figures(report, kube::kReclaimedMemory, kGi); }

auto Are(double first, double second) {
  return ElementsAre(DoubleNear(first, 0.011), DoubleNear(second, 0.011), DoubleNear(first + second, 0.021));
}

TEST(SmoothedHeadroom, IsOutOfDateOnlyOutsideItsBandOrAboveItsCeiling) {
  const auto after = [](const SmoothedHeadroom::Measurement& measurement) {
    SmoothedHeadroom headroom(std::chrono::minutes(5));
    EXPECT_TRUE(headroom.Add({.unused = 50, .ceiling = 100, .capacity = 100}, std::chrono::seconds(10)));
    headroom.Publish();
    return headroom.Add(measurement, std::chrono::hours(24));
  };
  EXPECT_FALSE(after({.unused = 45, .ceiling = 100, .capacity = 100}));
  EXPECT_TRUE(after({.unused = 43, .ceiling = 100, .capacity = 100}));
  EXPECT_FALSE(after({.unused = 61, .ceiling = 100, .capacity = 100}));
  EXPECT_TRUE(after({.unused = 63, .ceiling = 100, .capacity = 100}));
  EXPECT_TRUE(after({.unused = 50, .ceiling = 49, .capacity = 100}));
}

TEST_F(UsageTest, HeadroomIsTheTargetLessAllButMeasuredReclaimedWork) {
  node_.Run(TestPod().Named("web")).Run(AtLevel("batch", "reclaimed_cores")).Run(AtLevel("unread", "reclaimed_cores"));
  const cnr::Report report =
      Headroom({}).Update(During({.busy = {{"0-7", 0.5}, {"8-15", 0.25}},
                                  .used = {10 * kGi, 4 * kGi},
                                  .pods = {{"uid-web", Using(2, 5 * kGi)}, {"uid-batch", Using(3, 3 * kGi, kGi)}}}));
  EXPECT_THAT(Cpus(report), Are(6.8 - (4 - 2), 6.8 - (2 - 1)));
  EXPECT_THAT(Gibibytes(report), Are(13.6 - (10 - 3), 13.6 - (4 - 1)));
}

TEST_F(UsageTest, HeadroomHasNoPinnedOrUnmeasuredCpusAndNoMinimum) {
  node_.Run(TestPod(Guaranteed(4)), {.cpus = Ids("0-3")});
  const cnr::Report report =
      Headroom({.target_percent = 50}).Update(During({.busy = {{"0-3", 1}, {"4-14", 0}}, .used = {0, 15 * kGi}}));
  EXPECT_THAT(Cpus(report), Are(2, 3));
  EXPECT_THAT(Gibibytes(report), Are(8, 0));
}

TEST_F(UsageTest, AReclaimedPodOnItsOwnCpusHidesNoWorkOnTheSharedOnes) {
  node_.Run(AtLevel("batch", "reclaimed_cores"), {.cpus = Ids("0-3")});
  const Interval interval = During({.busy = {{"0-7", 1}, {"8-15", 0}}, .pods = {{"uid-batch", Using(4)}}});
  EXPECT_THAT(Cpus(Headroom({}).Update(interval)), Are(0, 6.8));
}

TEST_F(UsageTest, HeadroomFallsQuicklyAndRisesSlowly) {
  const Activity loaded{.busy = {{"0-7", 0.75}, {"8-15", 0}}, .used = {12 * kGi, 0}};
  Headroom falling({});
  falling.Update(During({}));
  cnr::Report report = falling.Update(During(loaded));
  EXPECT_THAT(Cpus(report), Are(0.8 + (6 / std::exp(1)), 6.8));
  EXPECT_THAT(Gibibytes(report), Are(1.6 + (12 / std::exp(1)), 13.6));

  Headroom rising({});
  rising.Update(During(loaded));
  EXPECT_THAT(Cpus(rising.Update(During({}))), Are(0.8, 6.8));
  for (int sample = 1; sample < 30; ++sample) report = rising.Update(During({}));
  // One time constant has passed, and what is published lags by up to 12% of the NUMA node.
  EXPECT_NEAR(Cpus(report)[0], 6.8 - (6 / std::exp(1)) - 0.48, 0.49);
  EXPECT_NEAR(Gibibytes(report)[0], 13.6 - (12 / std::exp(1)) - 0.96, 0.97);
}

TEST_F(UsageTest, HeadroomIsNeverMoreThanExistsEvenForOneSample) {
  node_ = TestNode("none", "reservedSystemCPUs: 0-2, kubeReserved: {memory: 8Gi}");
  node_.Run(AtLevel("batch", "reclaimed_cores"));
  Headroom headroom({.target_percent = 100});
  const cnr::Report report = headroom.Update(During({.pods = {{"uid-batch", Using(99, 99 * kGi)}}}));
  EXPECT_THAT(Cpus(report), Are(5, 8));
  EXPECT_THAT(Gibibytes(report), Are(12, 12));
  node_.Run(TestPod(Guaranteed(11)), {.cpus = Ids("3-13")});
  EXPECT_THAT(Cpus(headroom.Update(During({}))), Are(0, 2));
}

TEST_F(UsageTest, MetricsAreByNodeNumaNodeAndLevel) {
  node_.Run(TestPod().Named("web")).Run(AtLevel("api", "shared_cores")).Bind(TestPod().Named("waiting"));
  node_.Run(AtLevel("db", "dedicated_cores"), {.cpus = Ids("8-11")});
  const cnr::Metrics metrics = MetricsOf(During(
      {.busy = {{"0-7", 0.5}, {"8-11", 1}, {"12-15", 0.5}},
       .used = {6 * kGi, 9 * kGi},
       .pods = {{"uid-web", Using(1, kGi)}, {"uid-api", Using(2, kGi, kGi)}, {"uid-db", Using(4, 0, 7 * kGi)}}}));
  const auto expect = [](const cnr::Usage& usage, const char* total, const char* first, const char* second) {
    EXPECT_EQ(usage.total, Amounts(total));
    EXPECT_THAT(usage.by_numa, ElementsAre(Pair(0, Amounts(first)), Pair(1, Amounts(second))));
  };
  const char* none = "cpu: 0, memory: 0";
  expect(metrics.node, "cpu: 10, memory: 15Gi", "cpu: 4, memory: 6Gi", "cpu: 6, memory: 9Gi");
  expect(metrics.by_level.at("shared_cores"), "cpu: 3, memory: 3Gi", "cpu: 2, memory: 2Gi", "cpu: 1, memory: 1Gi");
  expect(metrics.by_level.at("dedicated_cores"), "cpu: 4, memory: 7Gi", none, "cpu: 4, memory: 7Gi");
  expect(metrics.by_level.at("reclaimed_cores"), none, none, none);
  EXPECT_THAT(metrics.by_level.at("shared_cores").pods, ElementsAre("default/api", "default/web"));
  EXPECT_EQ(metrics.by_level.size(), 4);
}

TEST_F(UsageTest, MetricsLeaveOutWhatWasNotMeasuredWhole) {
  node_.Run(TestPod().Named("read")).Run(TestPod().Named("unread"));
  const Interval interval = During({.busy = {{"0-14", 0.5}}, .used = {kGi, kGi}, .pods = {{"uid-read", Using(1)}}});
  const cnr::Metrics metrics = MetricsOf(interval);
  EXPECT_EQ(metrics.node.total, Amounts("memory: 2Gi"));
  EXPECT_THAT(metrics.node.by_numa,
              ElementsAre(Pair(0, Amounts("cpu: 4, memory: 1Gi")), Pair(1, Amounts("memory: 1Gi"))));
  EXPECT_THAT(metrics.by_level.at("shared_cores"),
              FieldsAre(IsEmpty(), IsEmpty(), ElementsAre("default/read", "default/unread")));
  snapshot_.node.reset();
  EXPECT_THAT(MetricsOf(interval).by_level, IsEmpty());
}

TEST_F(UsageTest, MetricsAreNewsBeyondTwoPercentOrWithOtherPods) {
  const cnr::Metrics published = MetricsOf(During({}));
  const auto is_news = [&](const Activity& now) {
    return DifferNoticeably(MetricsOf(During(now)), published, MachineOf({}));
  };
  EXPECT_FALSE(is_news({.busy = {{"0-15", 0.019}}, .used = {320 * kMi, 320 * kMi}}));
  EXPECT_TRUE(is_news({.busy = {{"0-7", 0.021}, {"8-15", 0}}}));
  EXPECT_TRUE(is_news({.used = {0, 335 * kMi}}));
  node_.Run(TestPod());
  EXPECT_TRUE(is_news({.pods = {{"uid-new", Using(0)}}}));
}

TEST_F(UsageTest, PressureIsRaisedAtOnceAndClearedByThreeCalmSamplesInARow) {
  struct Case {
    std::string type;
    std::string reason;
    double raise;
    double clear;
    Activity (*at)(double percent);
  };
  static constexpr auto kPercentOfNode = [](double percent) { return Bytes{std::llround(percent * 0.16 * kGi)} + 1; };
  const std::vector<Case> cases = {
      {"CPUPressure", "TasksWaiting", 60, 40, [](double p) { return Activity{.busy = {{"0-15", 1}}, .cpu_stall = p}; }},
      {"CPUPressure", "CPUsBusy", 95.1, 80.1, [](double p) { return Activity{.busy = {{"0-15", p / 100}}}; }},
      {"MemoryPressure", "TasksWaiting", 10, 2, [](double p) { return Activity{.memory_stall = p}; }},
      {"MemoryPressure", "LowMemory", 95, 90,
       [](double p) { return Activity{.used = {kPercentOfNode(p), kPercentOfNode(p)}}; }},
      {"NumaMemoryPressure", "LowMemory", 95, 90, [](double p) { return Activity{.used = {0, kPercentOfNode(p)}}; }}};
  for (const auto& [type, reason, raise, clear, at] : cases) {
    Pressure pressure({});
    std::string seen;
    const double calm = clear - 1;
    for (const double percent : {raise - 1, raise, calm, calm, clear, calm, calm, calm, raise - 1}) {
      const cnr::Report report = pressure.Update(During(at(percent)));
      const cnr::Condition& condition = report.conditions.at(type);
      seen += condition.status.front();
      EXPECT_EQ(condition.reason, condition.status == "True" ? reason : "NoPressure");
      EXPECT_THAT(report.taints, IsEmpty());
    }
    EXPECT_EQ(seen, "FTTTTTTFF") << type << " " << reason;
  }
}

TEST_F(UsageTest, APodThatWaitsAtItsOwnLimitRaisesNoPressure) {
  const Activity one_pod{.busy = {{"0", 0.5}, {"1-15", 0}}, .cpu_stall = 99, .memory_stall = 99, .pages_scanned = 0};
  const cnr::Report report = Pressure({}).Update(During(one_pod));
  EXPECT_EQ(report.conditions.at("CPUPressure").status, "False");
  EXPECT_EQ(report.conditions.at("MemoryPressure").status, "False");
}

TEST_F(UsageTest, WithoutPsiCpuPressureIsOfTheSharedCpusIfTheyWereMeasured) {
  node_.Run(TestPod(Guaranteed(8)), {.cpus = Ids("0-7")});
  const auto status = [&](const Activity& now) { return Pressure({}).Update(During(now)).conditions["CPUPressure"]; };
  EXPECT_EQ(status({.busy = {{"0-7", 0}, {"8-15", 1}}}).status, "True");
  EXPECT_THAT(status({.busy = {{"0-14", 1}}}), FieldsAre("Unknown", "NotMeasured", "", ""));
}

TEST_F(UsageTest, ATaintLastsAsLongAsItsCondition) {
  Pressure pressure({.numa_memory = {75, 50, true}});
  cnr::Report report = pressure.Update(During({.used = {0, 12 * kGi}, .cpu_stall = 100}));
  EXPECT_EQ(report.conditions["NumaMemoryPressure"].message, "little memory is available on NUMA 1");
  for (int calm = 0; calm < 3; ++calm) {
    EXPECT_THAT(
        report.taints,
        ElementsAre(Key(FieldsAre("node.katalyst.kubewharf.io/NumaMemoryPressure", "reclaimed_cores", "NoSchedule"))));
    report = pressure.Update(During({.cpu_stall = 100}));
  }
  EXPECT_THAT(report.taints, IsEmpty());
}

class MonitorTest : public testing::Test {
 protected:
  void Start(UsageSettings settings) {
    settings.root = settings.cgroup_root = root_.path();
    Work();
    monitor_ = std::make_unique<UsageMonitor>(loop_, settings, [this] { ++changes_; });
    monitor_->Follow(std::make_shared<const snapshot::Snapshot>(TestNode().Description()));
    Work();
    EXPECT_FALSE(monitor_->ready());
    loop_.Skip();
    EXPECT_TRUE(monitor_->ready());
  }

  // Moves the counters of each NUMA node on by one interval.
  void Work(std::array<int64_t, 2> busy_percent = {40, 40}, std::array<Bytes, 2> used = {8 * kGi, 8 * kGi}) {
    std::string stat = "cpu  1 1 1 1 1 1 1 1 1 1\n";
    for (const unsigned id : {0U, 1U}) {
      const int64_t idle = ticks_[id].idle += 10 * (100 - busy_percent[id]);
      const int64_t busy = (ticks_[id].all += 1000) - idle;
      for (unsigned cpu = 8 * id; cpu < 8 * (id + 1); ++cpu)
        stat += fmt::format("cpu{0} {1} 0 {1} {2} {2} 0 0 0 {1} 0\n", cpu, busy / 2, idle / 2);
      Replace(fmt::format("sys/devices/system/node/node{}/meminfo", id),
              fmt::format("Node {0} MemFree:  {1} kB\nNode {0} Active(file):  2097152 kB\n"
                          "Node {0} Inactive(file):  1048576 kB\n",
                          id, ((15 * kGi) - used[id]) / 1024));
    }
    Replace("proc/stat", stat + "intr 5\n");
  }

  // Overwriting a file would make ext4 flush it.
  void Replace(const Path& name, const std::string& text) const {
    root_.Remove(name);
    root_.Write(name, text);
  }

  // Each NUMA node's CPUs are 40% busy give or take `points`, and 8Gi give or take 512Mi is used, anew in each sample.
  int ChangesInANoisyHour(unsigned points, unsigned seed) {
    std::mt19937 random(seed);
    const auto noise = [&](unsigned most) { return static_cast<int64_t>(random() % ((2 * most) + 1)) - most; };
    changes_ = 0;
    for (int sample = 0; sample < 360; ++sample) {
      const std::array busy = {40 + noise(points), 40 + noise(points)};
      Work(busy, {(8192 + noise(512)) * kMi, (8192 + noise(512)) * kMi});
      loop_.Advance(10s);
    }
    RecordProperty(fmt::format("changes_{}_{}", points, seed), changes_);
    return changes_;
  }

  TempFolder root_;
  FakeLoop loop_;
  std::array<CpuTicks, 2> ticks_;
  int changes_ = 0;
  std::unique_ptr<UsageMonitor> monitor_;
};

TEST_F(MonitorTest, AnHourOfNoiseChangesTheHeadroomAHandfulOfTimesAndARealLoadAtOnce) {
  for (const unsigned points : {10U, 15U}) {
    for (unsigned seed = 0; seed < 3; ++seed) {
      Start({.headroom_on = true});
      const int changes = ChangesInANoisyHour(points, seed);
      EXPECT_LE(changes, 5) << points << " points, seed " << seed;
      Work({85, 40});
      loop_.Advance(10s);
      EXPECT_EQ(changes_, changes + 1);
    }
  }
}

TEST_F(MonitorTest, MetricsChangeOnceAMinuteAtMost) {
  Start({.metrics_on = true});
  EXPECT_EQ(monitor_->Contributions().at(0).report->metrics->node.total, Amounts("cpu: 6400m, memory: 16Gi"));
  EXPECT_THAT(ChangesInANoisyHour(10, 0), testing::AllOf(testing::Gt(0), testing::Le(60)));
}

TEST_F(MonitorTest, PsiIsReadFromTheLineOfSomeTasks) {
  root_.Write("proc/pressure/cpu", "some avg10=0.00 avg60=60.00 avg300=0.00 total=1\nfull avg10=0.00 avg60=0.00\n");
  root_.Write("proc/pressure/memory", "some avg10=9.99 avg60=99.00 avg300=99.00 total=1\nfull avg10=99.00\n");
  root_.Write("proc/vmstat", "pgscan_kswapd 1\n");
  Start({.metrics_on = true});
  root_.Write("proc/vmstat", "pgscan_kswapd 9\n");
  Work({90, 90});
  loop_.Advance(10s);
  const cnr::Conditions conditions = monitor_->Contributions().at(1).report->conditions;
  EXPECT_EQ(conditions.at("CPUPressure").reason, "TasksWaiting");
  EXPECT_EQ(conditions.at("MemoryPressure").reason, "NoPressure");
}

TEST_F(MonitorTest, MemoryPressureTakesReclaimByTheMachine) {
  const auto status_after = [&](const char* counters) {
    root_.Write("proc/vmstat", counters);
    Work();
    loop_.Advance(10s);
    return monitor_->Contributions().at(1).report->conditions.at("MemoryPressure").status;
  };
  root_.Write("proc/pressure/memory", "some avg10=50.00 avg60=0.00 avg300=0.00 total=1\n");
  root_.Write("proc/vmstat", "pgscan_direct 5\n");
  Start({.metrics_on = true});
  EXPECT_EQ(status_after("pgscan_direct 5\npgscan_direct_throttle 1\npgscan_file 900\n"), "False");
  EXPECT_EQ(status_after("pgscan_direct 6\n"), "True");
}

TEST_F(MonitorTest, WithoutVmstatMemoryPressureGoesByPsiAlone) {
  root_.Write("proc/pressure/memory", "some avg10=50.00 avg60=0.00 avg300=0.00 total=1\n");
  Start({.metrics_on = true});
  EXPECT_EQ(monitor_->Contributions().at(1).report->conditions.at("MemoryPressure").status, "True");
}

TEST_F(MonitorTest, HeadroomIsWithdrawnWhileSamplingFails) {
  Start({.headroom_on = true});
  root_.Remove("proc/stat");
  loop_.Advance(1min);
  EXPECT_EQ(changes_, 2);
  EXPECT_THAT(monitor_->Contributions().at(0).health.error.Text(), HasSubstr("proc/stat"));
  EXPECT_EQ(monitor_->Contributions().at(0).report, nullptr);
  Work();
  loop_.Advance(10s);
  EXPECT_THAT(Cpus(*monitor_->Contributions().at(0).report), Are(3.6, 3.6));
  EXPECT_THAT(Gibibytes(*monitor_->Contributions().at(0).report), Are(5.6, 5.6));
}

}  // namespace
}  // namespace reporters
