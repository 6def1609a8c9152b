#include "reporters/builtin/staleness.h"

#include <memory>
#include <vector>

#include "tests/unit/support/values.h"

namespace reporters {
namespace {

cnr::Report ReportPodCount(const snapshot::Snapshot& snapshot) {
  cnr::Report report;
  report.properties["pods"].quantity = kube::Quantity::Count(std::ssize(snapshot.pods));
  return report;
}

class StalenessTest : public testing::Test {
 protected:
  StalenessTest() {
    auto machine = std::make_shared<topology::Machine>();
    machine->numa_nodes.push_back({.cpus = topology::CpuSet::Parse("0-3")});
    machine->sockets.push_back({.cpus = topology::CpuSet::Parse("0-3")});
    before_.machine = machine;
    before_.kubelet_presence = snapshot::KubeletPresence::kPresent;
    before_.kubelet = std::make_shared<kube::KubeletState>();
    before_.kubelet_config.emplace();
    after_ = before_;
  }

  void Add(kube::Pod pod) { after_.pods.push_back(std::make_shared<kube::Pod>(std::move(pod))); }
  bool Needed() const { return NeedsComposing(reporters_, &before_, after_); }

  std::vector<Reporter> reporters_{BuiltIn().begin(), BuiltIn().end()};
  snapshot::Snapshot before_;
  snapshot::Snapshot after_;
};

TEST_F(StalenessTest, TheFirstSnapshotAndEachNewRevisionAreComposed) {
  EXPECT_TRUE(NeedsComposing(reporters_, nullptr, after_));
  EXPECT_FALSE(Needed());
  ++after_.revision;
  EXPECT_TRUE(Needed());
}

TEST_F(StalenessTest, AnOrdinaryPodCostsNoComposition) {
  Add({.name = "web", .uid = "uid", .acknowledged = true});
  EXPECT_FALSE(Needed());
}

TEST_F(StalenessTest, AReporterThatSaysNothingOfPodsFollowsEachChangeOfThem) {
  reporters_.push_back({.name = "pods", .report = ReportPodCount});
  EXPECT_FALSE(Needed());
  Add({.name = "web", .uid = "uid"});
  EXPECT_TRUE(Needed());
}

TEST_F(StalenessTest, EachBuiltInReporterOwnsUpToThePodsThatChangeItsReport) {
  int changed_reports = 0;
  for (const bool numa_binding : {false, true}) {
    Add({.name = "web", .uid = "uid", .numa_binding = numa_binding, .acknowledged = true});
    for (const Reporter& reporter : reporters_) {
      const bool changed = reporter.report(before_) != reporter.report(after_);
      EXPECT_EQ(NeedsComposing({&reporter, 1}, &before_, after_), changed) << reporter.name;
      if (changed) ++changed_reports;
    }
  }
  EXPECT_EQ(changed_reports, 1);
}

}  // namespace
}  // namespace reporters
