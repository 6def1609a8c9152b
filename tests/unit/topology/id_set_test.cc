#include "topology/id_set.h"

#include <gtest/gtest.h>

namespace topology {
namespace {

TEST(IdSet, PrintsRunsAsRanges) { EXPECT_EQ(IdSet::Parse("8,0-3,2").ToString(), "0-3,8"); }

}  // namespace
}  // namespace topology
