#include "topology/id_set.h"

#include <vector>

#include "tests/unit/support/values.h"

namespace topology {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(IdSet, PrintsRunsAsRanges) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", ""},           {"8,0-3,2", "0-3,8"},  {"0,1", "0-1"},
      {"5-5", "5"},       {"0-3\n", "0-3"},      {"63,64,127-128", "63-64,127-128"},
      {"1-200", "1-200"}, {"0-65535", "0-65535"}};
  for (const auto& [list, canonical] : cases) EXPECT_EQ(Ids(list).ToString(), canonical) << list;
}

TEST(IdSet, RefusesWhatIsNoList) {
  for (const char* list : {"a", "3-1", "-1", "1-", "1-2-3", "1.5", "0x1", "65536", "0-4294967296"}) {
    EXPECT_THAT(FailureOf([&] { Ids(list); }), HasSubstr(list));
  }
}

TEST(IdSet, ReadsMasksWithTheHighestWordFirst) {
  EXPECT_EQ(IdSet::ParseMask("ff,0000000f"), Ids("0-3,32-39"));
  EXPECT_EQ(IdSet::ParseMask("1,00000000,80000000\n"), Ids("31,64"));
  EXPECT_EQ(IdSet::ParseMask("00000000,00000000"), IdSet());
  EXPECT_THROW(IdSet::ParseMask("fg"), std::runtime_error);
  EXPECT_THROW(IdSet::ParseMask("100000000"), std::runtime_error);
}

TEST(IdSet, IteratesInAscendingOrder) {
  const IdSet set = {255, 0, 64, 63};
  EXPECT_THAT(std::vector(set.begin(), set.end()), ElementsAre(0, 63, 64, 255));
  EXPECT_EQ(set.size(), 4);
  EXPECT_EQ(Ids("72-73").front(), 72);
}

TEST(IdSet, CombinesSetsOfDifferentLengths) {
  const IdSet wide = Ids("0-3,200");
  const IdSet narrow = Ids("2-5");
  EXPECT_EQ(wide | narrow, Ids("0-5,200"));
  EXPECT_EQ(wide & narrow, Ids("2-3"));
  EXPECT_EQ(wide - narrow, Ids("0-1,200"));
  EXPECT_EQ(narrow - wide, Ids("4-5"));
  EXPECT_EQ(wide.CountCommon(narrow), 2);
  EXPECT_TRUE(wide.Includes(Ids("1,200")));
  EXPECT_FALSE(narrow.Includes(wide));
}

TEST(IdSet, EqualityForgetsRemovedIds) {
  IdSet set = {1, 300};
  set.Erase(300);
  set.Erase(9000);
  EXPECT_EQ(set, Ids("1"));
  EXPECT_TRUE((Ids("300") - Ids("300")).empty());
  EXPECT_TRUE((Ids("300") & Ids("301")).empty());
}

TEST(IdSet, RefusesIdsOutOfRange) {
  IdSet set;
  EXPECT_THROW(set.Insert(-1), std::runtime_error);
  EXPECT_THROW(set.Insert(IdSet::kLimit), std::runtime_error);
  EXPECT_TRUE(set.empty());
}

}  // namespace
}  // namespace topology
