#include "kube/kubelet/features.h"

#include "kube/kubelet/pinning.h"
#include "tests/unit/support/nodes.h"

namespace kube {
namespace {

using enum KubeletFeatures::Release;

TEST(KubeletFeatures, FollowTheVersion) {
  EXPECT_EQ(FeaturesOf("v1.31.9", {}), KubeletFeatures{.release = kUnmodelled});
  EXPECT_EQ(FeaturesOf("1.33.0", {}), KubeletFeatures{.release = kChecked});
  KubeletFeatures expected{.release = kChecked, .pod_level_resources = true, .beta_cache_alignment = true};
  EXPECT_EQ(FeaturesOf("v1.34.3-eks-1", {}), expected);
  expected.known_features = {"RestartAllContainersOnContainerExits"};
  EXPECT_EQ(FeaturesOf("v1.35.6+k3s1", {}), expected);

  expected.pod_level_resize = expected.device_hints_on_own_nodes = expected.dra_backs_extended_resources = true;
  expected.declares_features = true;
  expected.known_features.emplace_back("UserNamespacesHostNetworkSupport");
  expected.gated_features = {"RestartAllContainersOnContainerExits"};
  EXPECT_EQ(FeaturesOf("v1.36", {}), expected);

  expected.release = kFromSourceAlone;
  expected.known_features.emplace_back("VolumeBindMountOptions");
  expected.full_pod_level_defaulting = expected.resize_counts_by_pod = expected.capped_cpu_shares = true;
  expected.node_name_filter_first = expected.more_safe_tcp_sysctls = true;
  EXPECT_EQ(FeaturesOf("v1.37.0-rc.1", {}), expected);

  expected.release = kUnmodelled;
  for (const char* beyond : {"v1.38.0", "dev", "v2.33.0"}) EXPECT_EQ(FeaturesOf(beyond, {}), expected) << beyond;
}

TEST(KubeletFeatures, OfNoVersionStayThoseThatStoredFilesWereWrittenFor) {
  KubeletFeatures expected = FeaturesOf("v1.34.0", {});
  expected.release = kUnstated;
  EXPECT_EQ(FeaturesOf("", {}), expected);
}

TEST(KubeletFeatures, OpenShiftHasTheNewerDeviceHintsEarly) {
  const StringMap labels = {{"node.openshift.io/os_id", "rhcos"}};
  EXPECT_TRUE(FeaturesOf("v1.35.6", {}, labels).device_hints_on_own_nodes);
  EXPECT_FALSE(FeaturesOf("v1.34.6", {}, labels).device_hints_on_own_nodes);
}

TEST(KubeletFeatures, AGateOverrulesTheVersionEitherWay) {
  EXPECT_TRUE(FeaturesOf("v1.32.0", {{"PodLevelResources", "true"}}).pod_level_resources);
  EXPECT_FALSE(FeaturesOf("v1.34.0", {{"PodLevelResources", "false"}}).pod_level_resources);
  EXPECT_TRUE(FeaturesOf("v1.34.0", {{"PodLevelResourceManagers", "true"}}).pod_level_managers);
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
