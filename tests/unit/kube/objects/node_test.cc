#include "kube/objects/node.h"

#include "tests/unit/support/values.h"

namespace kube {
namespace {

TEST(NodeTest, IsOfAnotherMachineOnlyWhenBothBootIdsAreKnownAndDiffer) {
  const Node node{.name = "worker", .boot_id = "one"};
  EXPECT_EQ(WhyAnotherMachine(node, "two"),
            (Problem{.cause = "the Node worker has another boot id than this machine",
                     .fix = "unless its kubelet has yet to start, correct --node-name or NODE_NAME"}));
  EXPECT_EQ(WhyAnotherMachine(node, "one"), Problem());
  EXPECT_EQ(WhyAnotherMachine(node, ""), Problem());
  EXPECT_EQ(WhyAnotherMachine({.name = "worker"}, "one"), Problem());
}

}  // namespace
}  // namespace kube
