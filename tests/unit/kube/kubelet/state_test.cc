#include "kube/kubelet/state.h"

#include "tests/unit/support/values.h"

namespace kube {
namespace {

MemoryBlock BlockOf(const std::string& resource, int64_t size, std::string_view nodes) {
  return {.resource = resource, .size = size, .nodes = topology::NumaSet::Parse(nodes)};
}

topology::CpuSet CpuList(std::string_view list) { return topology::CpuSet::Parse(list); }

TEST(HolderTest, WithoutAPoolTheContainersAddUpAndReusedCpusCountOnce) {
  Holder holder;
  holder.containers["app"] = {.cpus = CpuList("2-3"), .memory = {BlockOf("memory", kGi, "0")}};
  holder.containers["init"] = {.cpus = CpuList("3-4"), .memory = {BlockOf("memory", kGi, "0")}};
  const Holding total = TotalOf(holder);
  EXPECT_EQ(total.cpus, CpuList("2-4"));
  EXPECT_EQ(CpusOf(holder), CpuList("2-4"));
  EXPECT_THAT(total.memory, testing::ElementsAre(BlockOf("memory", kGi, "0"), BlockOf("memory", kGi, "0")));
}

TEST(HolderTest, APoolCountsOnceHoweverItsContainersShareIt) {
  Holder holder;
  holder.pool = {.cpus = CpuList("2-7"), .memory = {BlockOf("memory", 4 * kGi, "0")}};
  holder.containers["pinned"] = {.cpus = CpuList("2-3"), .memory = {BlockOf("memory", kGi, "0")}};
  for (const char* sharer : {"a", "b"})
    holder.containers[sharer] = {.cpus = CpuList("4-5"), .memory = {BlockOf("memory", 3 * kGi, "0")}};
  EXPECT_EQ(TotalOf(holder), holder.pool);
  EXPECT_EQ(CpusOf(holder), CpuList("2-7"));
}

TEST(HolderTest, WhatAPoolDoesNotCoverIsTheContainers) {
  Holder holder;
  holder.pool.memory = {BlockOf("memory", 4 * kGi, "0")};
  Holding& app = holder.containers["app"];
  app.cpus = CpuList("2");
  app.memory = {BlockOf("memory", kGi, "0"), BlockOf("hugepages-1Gi", kGi, "0")};
  app.devices[{.resource = "gpu", .id = "a"}] = {};
  const Holding total = TotalOf(holder);
  EXPECT_EQ(total.cpus, app.cpus);
  EXPECT_EQ(total.devices, app.devices);
  EXPECT_THAT(total.memory,
              testing::UnorderedElementsAre(BlockOf("memory", 4 * kGi, "0"), BlockOf("hugepages-1Gi", kGi, "0")));
}

// Nodes 0 and 1 form a group with two blocks.
class MemoryBooksTest : public testing::Test {
 protected:
  MemoryBooksTest() {
    for (const topology::NumaId id : group_) books_[id] = {.assignments = 2, .group = group_};
    Used(0) = 10;
    Used(1) = 5;
  }

  MemoryNode& Book(unsigned id) { return books_.at(topology::NumaId{id}); }
  topology::Bytes& Used(unsigned id) { return Book(id).pools["memory"].used; }

  std::vector<topology::Bytes> Sizes(const MemoryBlock& block) const {
    std::vector<topology::Bytes> sizes;
    for (const MemoryPart& part : SplitOverNodes(block, books_)) sizes.push_back(part.size);
    return sizes;
  }

  topology::NumaSet group_ = topology::NumaSet::Parse("0-1");
  MemoryBooks books_;
};

TEST_F(MemoryBooksTest, ABlockFillsItsLowestNodeFirst) {
  EXPECT_THAT(Sizes(BlockOf("memory", 4, "0-1")), testing::ElementsAre(4, 0));
  EXPECT_THAT(Sizes(BlockOf("memory", 12, "0-1")), testing::ElementsAre(10, 2));
}

TEST_F(MemoryBooksTest, WhatTheBooksDoNotShowLiesOnTheLastNode) {
  EXPECT_THAT(Sizes(BlockOf("memory", 20, "0-1")), testing::ElementsAre(10, 10));
  EXPECT_THAT(Sizes(BlockOf("hugepages-1Gi", 3, "0-1")), testing::ElementsAre(0, 3));
  EXPECT_THAT(Sizes(BlockOf("memory", 7, "1-2")), testing::ElementsAre(5, 2));
}

TEST_F(MemoryBooksTest, ReleasingTheLastBlockEndsTheGroupAndNeverGoesBelowZero) {
  Release(BlockOf("memory", 12, "0-1"), books_);
  EXPECT_EQ(Used(0), 0);
  EXPECT_EQ(Used(1), 3);
  EXPECT_EQ(Book(1).group, group_);
  Release(BlockOf("memory", 9, "0-1"), books_);
  EXPECT_EQ(Used(1), 0);
  EXPECT_EQ(Book(1).group, topology::NumaSet::Parse("1"));
}

}  // namespace
}  // namespace kube
