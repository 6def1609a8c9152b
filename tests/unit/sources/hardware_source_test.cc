#include "sources/hardware_source.h"

#include <sys/socket.h>

#include <array>
#include <chrono>
#include <optional>
#include <string_view>

#include "tests/unit/support/fakes.h"
#include "tests/unit/support/small_machine.h"
#include "tests/unit/support/values.h"

namespace sources {
namespace {

using namespace std::chrono_literals;

class HardwareSourceTest : public testing::Test {
 protected:
  HardwareSourceTest() {
    std::array<int, 2> ends{-1, -1};
    EXPECT_EQ(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()), 0);
    kernel_ = UniqueFd(ends[0]);
    Start(UniqueFd(ends[1]));
  }

  void Start(UniqueFd uevents) {
    source_.emplace(loop_, root_.path(), std::move(uevents), [this] { ++changes_; });
  }

  void Announce(std::string_view uevent) {
    EXPECT_EQ(send(kernel_.get(), uevent.data(), uevent.size(), 0), std::ssize(uevent));
    loop_.Wake();
  }

  int64_t Gibibytes() const { return source_->machine()->Memory() / kGi; }

  SmallMachine root_;
  FakeLoop loop_;
  UniqueFd kernel_;
  int changes_ = 0;
  std::optional<HardwareSource> source_;
};

TEST_F(HardwareSourceTest, AnUnchangedMachineStaysTheSameObject) {
  const auto first = source_->machine();
  EXPECT_EQ(Gibibytes(), 4);
  Announce("change@/devices/system/cpu/cpu0");
  loop_.Advance(10min);
  EXPECT_EQ(source_->machine(), first);
  EXPECT_EQ(changes_, 0);
}

TEST_F(HardwareSourceTest, ABurstOfUeventsCostsOneProbeSoonAfterItsFirst) {
  root_.SetMemory(8);
  Announce("add@/devices/system/memory/memory32");
  loop_.Advance(60ms);
  Announce("add@/devices/system/memory/memory33");
  EXPECT_EQ(loop_.Skip(), 40ms);
  EXPECT_EQ(Gibibytes(), 8);
  EXPECT_EQ(changes_, 1);
}

TEST_F(HardwareSourceTest, APodsInterfaceCostsNoProbe) {
  Announce("add@/devices/virtual/net/veth0");
  Announce("add@/module/overlay");
  EXPECT_EQ(loop_.Skip(), 30s);
}

TEST_F(HardwareSourceTest, AWriteToAHugepagePoolIsSeenAtOnce) {
  root_.SetHugepages(16);
  loop_.Wake();
  loop_.Advance(100ms);
  EXPECT_THAT(source_->machine()->numa_nodes.at(0).hugepages, testing::ElementsAre(testing::Pair(2 * kMi, 16)));
}

TEST_F(HardwareSourceTest, WhatNothingAnnouncesIsFoundByAQuickLookOrWithinFiveMinutes) {
  loop_.Advance(30s);
  root_.SetHugepages(16);
  loop_.Advance(30s);
  EXPECT_EQ(changes_, 1);
  root_.SetMemory(8);
  loop_.Advance(270s);
  EXPECT_EQ(Gibibytes(), 4);
  loop_.Advance(30s);
  EXPECT_EQ(Gibibytes(), 8);
}

TEST_F(HardwareSourceTest, WithoutUeventsEveryLookIsAProbe) {
  Start(UniqueFd());
  loop_.Advance(30s);
  root_.SetMemory(8);
  loop_.Advance(30s);
  EXPECT_EQ(Gibibytes(), 8);
}

TEST_F(HardwareSourceTest, TheLastMachineStandsWhileProbesFail) {
  root_.Write("sys/devices/system/cpu/online", "rubbish\n");
  loop_.Advance(40s);
  EXPECT_FALSE(source_->health().Good());
  EXPECT_EQ(Gibibytes(), 4);
  root_.Write("sys/devices/system/cpu/online", "0\n");
  loop_.Advance(1s);
  EXPECT_TRUE(source_->health().Good());
  EXPECT_EQ(changes_, 2);
}

}  // namespace
}  // namespace sources
