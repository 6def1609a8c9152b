#include "kube/kubelet/config.h"
#include "kube/kubelet/flags.h"
#include "sources/kubelet/config_files.h"
#include "tests/unit/support/temp_folder.h"
#include "tests/unit/support/values.h"

namespace kube {
namespace {

using testing::HasSubstr;

KubeletConfig Config(std::string_view yaml) { return ReadKubeletConfig(Yaml(yaml).View()); }

TEST(KubeletConfig, HasTheKubeletsDefaults) {
  const KubeletConfig config = Config("{kind: KubeletConfiguration, maxPods: 250, topologyManagerPolicy: ''}");
  EXPECT_EQ(config.topology_policy, "none");
  EXPECT_EQ(config.topology_scope, "container");
  EXPECT_TRUE(config.reserved_cpus.empty());
}

TEST(KubeletConfig, ReadsPolicyScopeAndReservedCpus) {
  const KubeletConfig config =
      Config("{topologyManagerPolicy: restricted, topologyManagerScope: pod, reservedSystemCPUs: '0-1,48'}");
  EXPECT_EQ(config.topology_policy, "restricted");
  EXPECT_EQ(config.topology_scope, "pod");
  EXPECT_EQ(config.reserved_cpus, Ids("0-1,48"));
}

TEST(KubeletConfig, NamesABadValue) {
  const std::vector<Refusal> cases = {
      {"reservedSystemCPUs: 3-1", "reservedSystemCPUs"},
      {"kubeReserved: {memory: 1GB}", "kubeReserved.memory"},
      {"systemReserved: {cpu: -1}", "systemReserved.cpu"},
      {"evictionHard: {memory.available: 101%}", "not a percentage"},
      {"evictionHard: {memory.available: some%}", "not a percentage"},
  };
  for (const Refusal& c : cases) EXPECT_THAT(FailureOf([&] { Config(c.input); }), HasSubstr(c.message));
}

TEST(KubeletConfig, RefusesAThresholdThatIsNoAmount) {
  for (const std::string threshold : {"%", "1e99%", "-1Gi"}) {
    EXPECT_THROW(Config("evictionHard: {memory.available: '" + threshold + "'}"), std::runtime_error) << threshold;
  }
}

TEST(Withheld, IsTheReservationsAndTheHardEvictionThreshold) {
  struct Case {
    std::string config;
    std::string resource;
    std::string withheld;
  };
  const std::vector<Case> cases = {
      {"{}", "cpu", "0"},
      {"{}", "memory", "100Mi"},
      {"{}", "hugepages-2Mi", "0"},
      {"{kubeReserved: {cpu: 70m}, systemReserved: {cpu: 1}}", "cpu", "1070m"},
      {"{kubeReserved: {cpu: 70m}, reservedSystemCPUs: 0-2}", "cpu", "3"},
      {"{kubeReserved: {memory: 1Gi}, systemReserved: {memory: 512Mi}}", "memory", "1636Mi"},
      {"evictionHard: {memory.available: 1Gi}", "memory", "1Gi"},
      {"evictionHard: {memory.available: 25%}", "memory", "4Gi"},
      {"evictionHard: {memory.available: 0%}", "memory", "0"},
      {"evictionHard: {memory.available: 100%}", "memory", "0"},
      {"evictionHard: {nodefs.available: 5%}", "memory", "0"},
      {"{evictionHard: {nodefs.available: 5%}, mergeDefaultEvictionSettings: true}", "memory", "100Mi"},
      // A tenth in single precision is 13421773 / 2^27.
      {"{}", "ephemeral-storage", "1717986944"},
  };
  for (const Case& c : cases) {
    EXPECT_EQ(Withheld(Config(c.config), c.resource, Quantity::Bytes(16 * kGi)), Quantity::Parse(c.withheld))
        << c.resource << " with " << c.config;
  }
}

class ConfigFilesTest : public testing::Test {
 protected:
  std::optional<sources::ConfigFiles> Read() const { return sources::ReadConfigFiles(settings_, root_.path()); }
  Json Merged() const { return Read().value().merged; }

  TempFolder root_;
  sources::KubeletSettings settings_{.root_dir = root_.path() / "var/lib/kubelet"};
};

TEST_F(ConfigFilesTest, FindsNothingOnAMachineWithoutAKubelet) { EXPECT_FALSE(Read()); }

TEST_F(ConfigFilesTest, ReadsKubeadmsLayout) {
  const Path file = root_.Write("var/lib/kubelet/config.yaml", "topologyManagerPolicy: restricted");
  EXPECT_THAT(Merged(), IsJson("topologyManagerPolicy: restricted"));
  EXPECT_EQ(Read().value().origin, file.string());
}

TEST_F(ConfigFilesTest, ReadsK3sLayout) {
  root_.Write("var/lib/rancher/k3s/agent/etc/kubelet.conf.d/00-k3s-defaults.conf", "{maxPods: 110, port: 1}");
  root_.Write("var/lib/rancher/k3s/agent/etc/kubelet.conf.d/10-cli-config.conf", "maxPods: 250");
  EXPECT_THAT(Merged(), IsJson("{maxPods: 250, port: 1}"));
}

TEST_F(ConfigFilesTest, ReadsBothLayoutsOfEks) {
  root_.Write("etc/kubernetes/kubelet/kubelet-config.json", R"({"maxPods": 17})");
  EXPECT_THAT(Merged(), IsJson("maxPods: 17"));
  root_.Write("etc/kubernetes/kubelet/config.json", R"({"kubeReserved": {"cpu": "70m"}})");
  root_.Write("etc/kubernetes/kubelet/config.json.d/40-nodeadm.conf", R"({"maxPods": 58})");
  EXPECT_THAT(Merged(), IsJson("{kubeReserved: {cpu: 70m}, maxPods: 58}"));
}

TEST_F(ConfigFilesTest, AppliesDropInsInLexicalOrderAsMergePatches) {
  settings_.config_file = root_.Write("main.yaml", "{kubeReserved: {cpu: 1, memory: 1Gi}, clusterDNS: [a, b]}");
  settings_.config_dir = root_.path() / "d";
  root_.Write("d/9-last.conf", "maxPods: 9");
  root_.Write("d/10-first.conf", "{maxPods: 10, port: 10, kubeReserved: {cpu: 2}}");
  root_.Write("d/20-folder/inner.conf", "{maxPods: 20, port: 20, clusterDNS: [c]}");
  root_.Write("d/30-empty.conf", "");
  root_.Write("d/99-ignored.yaml", "maxPods: 99");
  root_.Write("var/lib/kubelet/config.yaml", "address: ignored");
  EXPECT_THAT(Merged(), IsJson("{kubeReserved: {cpu: 2, memory: 1Gi}, clusterDNS: [c], maxPods: 9, port: 20}"));
}

TEST_F(ConfigFilesTest, ADropInAddsToTheDefaultThresholdsOfTheMainFile) {
  root_.Write("var/lib/kubelet/config.yaml", "maxPods: 1");
  root_.Write("etc/kubernetes/kubelet.conf.d/disk.conf", "evictionHard: {nodefs.available: 5%}");
  EXPECT_THAT(Json(Merged()["evictionHard"]), IsJson("{memory.available: 100Mi, nodefs.available: 5%}"));
}

TEST_F(ConfigFilesTest, TakesKubeadmsKubeconfigAndDefaultsForNoOtherDistributionsFiles) {
  root_.Write("etc/kubernetes/kubelet.conf", "kind: Config");
  root_.Write("etc/default/kubelet", "KUBELET_EXTRA_ARGS=");
  EXPECT_FALSE(Read());
}

TEST_F(ConfigFilesTest, FlagsReplaceTheirKeysWholeButAddToTheGates) {
  settings_.distribution = "aks";
  root_.Write("etc/default/kubeletconfig.json", "{kubeReserved: {cpu: 1, memory: 1Gi}, featureGates: {A: true}}");
  root_.Write("etc/default/kubelet", "KUBELET_FLAGS=--kube-reserved=cpu=180m --feature-gates=B=false\nOTHER=1\n");
  EXPECT_THAT(Merged(), IsJson("{kubeReserved: {cpu: 180m}, featureGates: {A: true, B: 'false'}}"));
}

TEST(KubeletFlags, AreReadAsPeopleWriteThem) {
  EXPECT_THAT(ConfigOfFlags("--max-pods=9\r\n# --max-pods=1\r  --topology-manager-policy\trestricted\r\n"
                            "ARGS=\"--eviction-hard='memory.available<1Gi,nodefs.available<5%' \\\n"
                            " --topology-manager-policy-options=a=b --max-pods 30 --allowed-unsafe-sysctls=a.*,b\""),
              IsJson("{maxPods: 30, topologyManagerPolicy: restricted, topologyManagerPolicyOptions: {a: b}, "
                     "evictionHard: {memory.available: 1Gi, nodefs.available: 5%}, allowedUnsafeSysctls: [a.*, b]}"));
  EXPECT_THAT(FailureOf([] { ConfigOfFlags("--max-pods=${MAX}"); }),
              HasSubstr("--max-pods: \"${MAX}\" is not a number"));
  EXPECT_THAT(FailureOf([] { ConfigOfFlags("--kube-reserved=cpu"); }), HasSubstr("NAME=VALUE"));
}

TEST_F(ConfigFilesTest, BlamesABadValueOnItsOwnFile) {
  root_.Write("var/lib/kubelet/config.yaml", "maxPods: 1");
  root_.Write("etc/kubernetes/kubelet.conf.d/bad.conf", "kubeReserved: {cpu: lots}");
  EXPECT_THAT(FailureOf([&] { Read(); }), HasSubstr("bad.conf: kubeReserved.cpu"));
}

TEST_F(ConfigFilesTest, WhatWasNamedMustExist) {
  settings_.config_file = root_.path() / "no-file";
  EXPECT_THAT(FailureOf([&] { Read(); }), HasSubstr("no-file"));
  settings_.config_file.clear();
  settings_.config_dir = root_.path() / "no-folder";
  EXPECT_THAT(FailureOf([&] { Read(); }), HasSubstr("no-folder"));
}

}  // namespace
}  // namespace kube
