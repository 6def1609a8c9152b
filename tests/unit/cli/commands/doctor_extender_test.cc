#include "cli/commands/doctor_extender.h"

#include "tests/unit/support/values.h"

namespace cli {
namespace {

using testing::HasSubstr;

WallTime Now() { return ParseTime("2030-01-01T00:10:00Z"); }

Json LeaseRenewedAt(const char* time) {
  return Yaml(fmt::format("spec: {{holderIdentity: one, renewTime: '2030-01-01T{}.000000Z'}}", time));
}

std::string LeaderCheck(const std::vector<Json>& leases) {
  Checks checks;
  CheckLeader(leases, Now(), checks);
  return checks.AllPassed() ? "passed" : checks.Text();
}

std::string PodsCheck(const char* created, const char* conditions) {
  const std::vector pods = {Yaml(fmt::format(
      "{{metadata: {{namespace: shop, name: p, creationTimestamp: '2030-01-01T{}Z'}}, status: {{conditions: [{}]}}}}",
      created, conditions))};
  Checks checks;
  CheckWaitingPods(pods, Now(), checks);
  return checks.Text();
}

TEST(DoctorOfTheScheduler, WantsJustOneLeaderThatRenewsItsLease) {
  EXPECT_EQ(LeaderCheck({LeaseRenewedAt("00:01:00"), LeaseRenewedAt("00:09:58")}), "passed");
  EXPECT_THAT(LeaderCheck({}), HasSubstr("scheduler.enabled=true"));
  EXPECT_THAT(LeaderCheck({LeaseRenewedAt("00:01:00")}), HasSubstr("nobody has renewed"));
  EXPECT_THAT(LeaderCheck({LeaseRenewedAt("00:09:58"), LeaseRenewedAt("00:09:59")}), HasSubstr("only one release"));
}

TEST(DoctorOfTheScheduler, TellsAPodWithoutRoomFromOneThatIsOverlooked) {
  EXPECT_THAT(PodsCheck("00:01:00", "{type: PodScheduled, reason: Unschedulable}"), HasSubstr("none is overlooked"));
  EXPECT_THAT(PodsCheck("00:09:59", ""), HasSubstr("none is overlooked"));
  EXPECT_THAT(PodsCheck("00:01:00", ""), HasSubstr("shop/p has not been tried"));
  EXPECT_THAT(PodsCheck("00:01:00", "{type: PodScheduled, reason: SchedulerError, message: refused}"),
              HasSubstr("shop/p failed: refused"));
  EXPECT_THAT(PodsCheck("00:01:00",
                        "{type: PodScheduled, reason: SchedulerError, message: 'Post \"http://127.0.0.1:8888/filter\": "
                        "dial tcp 127.0.0.1:8888: connect: connection refused'}"),
              HasSubstr("the extender was not running for shop/p"));
}

}  // namespace
}  // namespace cli
