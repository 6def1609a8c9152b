// Asking a cluster about a workload whose own pods run there.
#include "cli/text/cluster_fit_text.h"
#include "tests/unit/support/apps.h"
#include "tests/unit/support/fleets.h"

namespace fleet {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// A node has 16 CPUs.
TestPod PodOfDb(const char* name, int cpus) {
  return TestPod(Requests(fmt::format("cpu: {}", cpus))).Named(name).Metadata("labels: {app: db}");
}

TestNode RunningDb(const char* name) { return Named(name, TestNode()).Run(PodOfDb("db-1", 10)); }

std::string Exported(std::string manifest) { return manifest.insert(manifest.find("name: "), "uid: u, "); }

TEST(RunningWorkloads, AManifestThatDoesNotFitIsSaidToHaveBeenJudgedBesideItsOwnPods) {
  const Fleet nodes = FleetOf({RunningDb("a")});
  EXPECT_THAT(FitOnAll(nodes, PodOfDb("db", 10).Deployment(1)).notes,
              ElementsAre(HasSubstr("Deployment default/db already runs 1 pod, and")));
  EXPECT_THAT(FitOnAll(nodes, PodOfDb("db", 1).Deployment(1)).notes, IsEmpty());
}

TEST(RunningWorkloads, TheAnswerSaysWhatWasDeductedAndThatAResizeIsNotCounted) {
  const Fleet nodes = FleetOf({RunningDb("a"), RunningDb("b")});
  EXPECT_THAT(
      FitOnAll(nodes, Exported(PodOfDb("db", 40).Deployment(2))).notes,
      ElementsAre("Deployment default/db: it wants 2 and runs 2 already, which leaves 0 to place",
                  "Deployment default/db: its running pods request other amounts, and replacing them is not counted"));
}

TEST(RunningWorkloads, ADeductedPodIsNotAlsoAnotherManifests) {
  const std::string manifests = PodOfDb("new", 10).Deployment(1) + Exported(PodOfDb("db", 10).Deployment(1));
  EXPECT_THAT(FitOnAll(FleetOf({RunningDb("a")}), manifests).notes,
              ElementsAre(HasSubstr("default/db: it wants 1 and runs 1 already")));
}

TEST(RunningWorkloads, AnExportedDaemonSetWantsAPodOnlyWhereItHasNone) {
  const std::string written = DaemonSet(PodOfDb("db", 10).Deployment(1));
  const Fleet nodes = FleetOf({RunningDb("a"), Named("b", TestNode())});
  EXPECT_EQ(FitOnAll(nodes, written).conclusion(), estimator::Conclusion::kDoesNotFit);

  const ClusterFit fit = FitOnAll(nodes, Exported(written));
  EXPECT_EQ(fit.conclusion(), estimator::Conclusion::kFits);
  EXPECT_EQ(Places(fit), "b=1");
  EXPECT_THAT(fit.notes, ElementsAre(HasSubstr("it runs 1 already, and wants a pod only on the nodes that have none")));
  EXPECT_EQ(fit.fits[0].answer->workloads[0].workload.wanted, 0);
  EXPECT_EQ(fit.fits[1].answer->workloads[0].workload.wanted, 1);
  EXPECT_THAT(cli::ClusterFitText(FitOnAll(FleetOf({RunningDb("a")}), Exported(written))),
              testing::AllOf(testing::StartsWith("Fits"), testing::Not(HasSubstr("selects no node"))));
}

TEST(RunningWorkloads, OnlyAPodIsWarnedOfItsNamesake) {
  const Fleet nodes = FleetOf({RunningDb("a")});
  const auto warnings = [&](const std::string& manifest) {
    return FitOnAll(nodes, manifest).fits[0].prospects[0].warnings;
  };
  EXPECT_THAT(warnings(PodOfDb("db-1", 1).Manifest()), ElementsAre(HasSubstr("a pod of this name is on the node")));
  EXPECT_THAT(warnings(PodOfDb("db-1", 1).Deployment(1)), IsEmpty());
}

}  // namespace
}  // namespace fleet
