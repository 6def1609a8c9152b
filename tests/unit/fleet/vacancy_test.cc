#include "fleet/vacancy/vacancy.h"

#include "tests/unit/support/fleets.h"

namespace fleet {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;
using testing::Optional;
using testing::Pair;

Vacancy VacancyOn(const TestNode& node) { return VacancyOf(FleetOf({node}).Load(0)); }

TEST(Vacancy, TheLargestPinnedPodFollowsThePolicy) {
  const auto largest = [](const char* policy) {
    return VacancyOn(TestNode(policy, kStaticMemory).FreeCpus({5, 6})).largest;
  };
  EXPECT_THAT(largest(kSingleNuma), Optional(FieldsAre(6, 16 * kGi)));
  EXPECT_THAT(largest("restricted"), Optional(FieldsAre(11, 30 * kGi))) << "its memory must span both, as its CPUs do";
  EXPECT_THAT(largest("none"), Optional(FieldsAre(11, 30 * kGi)));
  EXPECT_EQ(VacancyOn(TestNode().FreeCpus({0, 0})).largest, std::nullopt);
}

TEST(Vacancy, UnpinnedPodsLimitItThroughTheirRequests) {
  const Vacancy vacancy = VacancyOn(TestNode(kSingleNuma).Run(TestPod(Requests("cpu: 12500m"))));
  EXPECT_EQ(vacancy.largest->cpus, 3);
  EXPECT_THAT(vacancy.stranded, IsEmpty());
}

TEST(Vacancy, ADeviceIsStrandedBesideBusyCpusOnlyIfThePolicyKeepsPodsFromIt) {
  const auto stranded = [](const char* policy) {
    return VacancyOn(TestNode(policy).Devices(kGpu, 2, Ids("0")).FreeCpus({0, 8})).stranded;
  };
  EXPECT_THAT(stranded(kSingleNuma), ElementsAre(Pair(kGpu, 2)));
  EXPECT_THAT(stranded("best-effort"), IsEmpty());
}

TEST(Vacancy, HalfCoresAreStrandedWhereOnlyWholeOnesAreGiven) {
  TestNode node(kSingleNuma, "cpuManagerPolicyOptions: {full-pcpus-only: 'true'}, reservedSystemCPUs: '0,1'",
                {.cores = 4, .threads = 2});
  EXPECT_THAT(VacancyOn(node).stranded, ElementsAre(Pair("cpu", 2000)));
}

}  // namespace
}  // namespace fleet
