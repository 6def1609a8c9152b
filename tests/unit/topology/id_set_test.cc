#include "topology/id_set.h"

#include <fmt/format.h>

#include <bit>
#include <type_traits>
#include <vector>

#include "tests/unit/support/values.h"
#include "topology/count_bits.h"

namespace topology {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

CpuSet Cpus(std::string_view list) { return CpuSet::Parse(list); }

static_assert(!std::is_convertible_v<CpuSet, NumaSet>);
static_assert(!std::is_convertible_v<CacheId, SocketId>);
static_assert(!std::is_convertible_v<size_t, NumaId> && !std::is_convertible_v<NumaId, size_t>);

TEST(HardwareId, PrintsAsItsNumber) {
  EXPECT_EQ(fmt::format("node{} {:02}", NumaId{8}, SocketId{1}), "node8 01");
  EXPECT_EQ(fmt::format("{}", fmt::join(Cpus("1-2,70"), " ")), "1 2 70");
}

TEST(IdSet, PrintsRunsAsRanges) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", ""},           {"8,0-3,2", "0-3,8"},  {"0,1", "0-1"},
      {"5-5", "5"},       {"0-3\n", "0-3"},      {"63,64,127-128", "63-64,127-128"},
      {"1-200", "1-200"}, {"0-65535", "0-65535"}};
  for (const auto& [list, canonical] : cases) EXPECT_EQ(Cpus(list).ToString(), canonical) << list;
}

TEST(IdSet, RefusesWhatIsNoList) {
  for (const char* list : {"a", "3-1", "-1", "1-", "1-2-3", "1.5", "0x1", "65536", "0-4294967296"}) {
    EXPECT_THAT(FailureOf([&] { Cpus(list); }), HasSubstr(list));
  }
}

TEST(IdSet, ReadsMasksWithTheHighestWordFirst) {
  EXPECT_EQ(CpuSet::ParseMask("ff,0000000f"), Cpus("0-3,32-39"));
  EXPECT_EQ(CpuSet::ParseMask("1,00000000,80000000\n"), Cpus("31,64"));
  EXPECT_EQ(CpuSet::ParseMask("00000000,00000000"), CpuSet());
  EXPECT_THROW(CpuSet::ParseMask("fg"), std::runtime_error);
  EXPECT_THROW(CpuSet::ParseMask("100000000"), std::runtime_error);
}

TEST(IdSet, IteratesInAscendingOrder) {
  const CpuSet set = {CpuId{255}, CpuId{0}, CpuId{64}, CpuId{63}};
  EXPECT_THAT(std::vector(set.begin(), set.end()), ElementsAre(CpuId{0}, CpuId{63}, CpuId{64}, CpuId{255}));
  EXPECT_EQ(set.size(), 4);
  EXPECT_EQ(Cpus("72-73").front(), CpuId{72});
}

TEST(IdSet, CombinesSetsOfDifferentLengths) {
  const CpuSet wide = Cpus("0-3,200");
  const CpuSet narrow = Cpus("2-5");
  EXPECT_EQ(wide | narrow, Cpus("0-5,200"));
  EXPECT_EQ(wide & narrow, Cpus("2-3"));
  EXPECT_EQ(wide - narrow, Cpus("0-1,200"));
  EXPECT_EQ(narrow - wide, Cpus("4-5"));
  EXPECT_EQ(wide.CountCommon(narrow), 2);
  EXPECT_TRUE(wide.Includes(Cpus("1,200")));
  EXPECT_FALSE(narrow.Includes(wide));
}

TEST(IdSet, EqualityForgetsRemovedIds) {
  CpuSet set = Cpus("1,300");
  set.Erase(CpuId{300});
  set.Erase(CpuId{9000});
  EXPECT_EQ(set, Cpus("1"));
  EXPECT_TRUE((Cpus("300") - Cpus("300")).empty());
  EXPECT_TRUE((Cpus("300") & Cpus("301")).empty());
}

TEST(IdSet, RefusesIdsOutOfRange) {
  CpuSet set;
  EXPECT_THROW(set.InsertNumber(-1), std::runtime_error);
  EXPECT_THROW(set.Insert(CpuId{CpuSet::kLimit}), std::runtime_error);
  EXPECT_TRUE(set.empty());
}

TEST(CountBits, AgreesWithTheStandardLibrary) {
  EXPECT_EQ(CountBits(0), 0);
  for (const uint64_t pattern : {~uint64_t{0}, uint64_t{0x9e3779b97f4a7c15}, uint64_t{1} << 63U}) {
    for (uint64_t word = pattern; word != 0; word >>= 1U) EXPECT_EQ(CountBits(word), std::popcount(word)) << word;
  }
}

}  // namespace
}  // namespace topology
