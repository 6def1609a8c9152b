#include "kube/kubelet/features.h"

#include "kube/kubelet/pinning.h"
#include "tests/unit/support/nodes.h"

namespace kube {
namespace {

using enum KubeletFeatures::Release;

TEST(KubeletFeatures, FollowTheVersion) {
  EXPECT_EQ(FeaturesOf("v1.31.9", {}), KubeletFeatures{.release = kUnmodelled});
  EXPECT_EQ(FeaturesOf("1.33.0", {}), KubeletFeatures{.release = kModelled});
  const KubeletFeatures newest{.release = kModelled, .pod_level_resources = true, .beta_cache_alignment = true};
  EXPECT_EQ(FeaturesOf("v1.34.3-eks-1", {}), newest);
  EXPECT_EQ(FeaturesOf("v1.35.0", {}).release, kUnmodelled);
}

TEST(KubeletFeatures, OfAnUnknownVersionAreTheNewestModelled) {
  KubeletFeatures expected = FeaturesOf("v1.34.0", {});
  expected.release = kUnstated;
  EXPECT_EQ(FeaturesOf("", {}), expected);
  expected.release = kUnmodelled;
  EXPECT_EQ(FeaturesOf("dev", {}), expected);
  EXPECT_EQ(FeaturesOf("v2.33.0", {}), expected);
}

TEST(KubeletFeatures, AGateOverrulesTheVersionEitherWay) {
  EXPECT_TRUE(FeaturesOf("v1.32.0", {{"PodLevelResources", "true"}}).pod_level_resources);
  EXPECT_FALSE(FeaturesOf("v1.34.0", {{"PodLevelResources", "false"}}).pod_level_resources);
  EXPECT_TRUE(FeaturesOf("v1.34.0", {{kPodLevelManagersGate, "true"}}).pod_level_managers);
}

TEST(MayBePinned, IsOfGuaranteedPodsWithoutPodLevelResources) {
  EXPECT_TRUE(MayBePinned(TestPod(Guaranteed("500m")).Read()));
  EXPECT_FALSE(MayBePinned(TestPod(Requests("cpu: 2")).Read()));
  const Pod pod_level = TestPod(Guaranteed(2)).Spec("resources: {" + Guaranteed(2) + "}").Read();
  ASSERT_EQ(QosOf(pod_level), QosClass::kGuaranteed);
  EXPECT_FALSE(MayBePinned(pod_level));
}

}  // namespace
}  // namespace kube
