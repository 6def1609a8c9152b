#include "agent/settings.h"

#include "tests/unit/support/temp_folder.h"
#include "tests/unit/support/values.h"

namespace agent {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

Settings Parse(std::string_view text) { return ParseSettings(text, "/etc/agent"); }

TEST(Settings, AnEmptyFileGivesTheDefaults) {
  const Settings settings = Parse("# Nothing yet.\n");
  EXPECT_TRUE(settings.publish);
  EXPECT_EQ(settings.log_level, Severity::kInfo);
  EXPECT_EQ(settings.kubelet.root_dir, "/var/lib/kubelet");
  EXPECT_EQ(settings.reporters.size(), reporters::BuiltIn().size());
}

TEST(Settings, ReadsEveryKeyWithPathsRelativeToTheFile) {
  const Settings settings = Parse(R"(
version: 1
nodeName: worker
kubeconfig: ../kube/config
socket: /run/other.sock
publish: false
logLevel: debug
kubelet:
  rootDir: /data/kubelet/
  devicePluginDir: plugins
  certificate: kubelet.crt
  configFile: kubelet.yaml
  configDir: kubelet.d
  overrides: {topologyManagerPolicy: restricted}
reporters: {hardware: false, dra: false, kubelet: true})");
  EXPECT_EQ(settings.node_name, "worker");
  EXPECT_EQ(settings.kubeconfig, "/etc/kube/config");
  EXPECT_EQ(settings.socket, "/run/other.sock");
  EXPECT_FALSE(settings.publish);
  EXPECT_EQ(settings.log_level, Severity::kDebug);
  EXPECT_EQ(settings.kubelet.root_dir, "/data/kubelet");
  EXPECT_EQ(settings.kubelet.device_plugin_dir, "/etc/agent/plugins");
  EXPECT_EQ(settings.kubelet.certificate, "/etc/agent/kubelet.crt");
  EXPECT_EQ(settings.kubelet.config_file, "/etc/agent/kubelet.yaml");
  EXPECT_EQ(settings.kubelet.config_dir, "/etc/agent/kubelet.d");
  EXPECT_THAT(settings.kubelet.overrides, IsJson("topologyManagerPolicy: restricted"));
  EXPECT_THAT(settings.reporters, ElementsAre(Field(&reporters::Reporter::name, "kubelet"),
                                              Field(&reporters::Reporter::name, "properties")));
}

TEST(Settings, RefusesUnknownKeysAtEveryLevelAndBadValues) {
  const std::vector<Refusal> cases = {
      {"nodename: worker", "nodename: unknown key"},
      {"nodename:", "nodename: unknown key"},
      {"kubelet: {root: /data}", "kubelet.root: unknown key"},
      {"kubelet: {overrides: {maxPod: 5}}", "kubelet.overrides.maxPod: unknown key"},
      {"kubelet: {overrides: {cpuManagerPolicy: static}}", "kubelet.overrides.cpuManagerPolicy: unknown key here"},
      {"reporters: {gpu: false}", "reporters.gpu: unknown reporter"},
      {"{version: 2, newKey: 1}", "version: "},
      {"publish: maybe", "publish: expected true or false"},
      {"nodeName: 7", "put it in quotes"},
      {"logLevel: loud", "logLevel: "},
      {"reporters: [hardware]", "reporters: expected a mapping"},
      {"kubelet: {overrides: {topologyManagerPolicy: single}}", "single-numa-node"},
      {"kubelet: {overrides: {kubeReserved: {cpu: lots}}}", "kubelet.overrides.kubeReserved.cpu"},
      {"- a list", "expected a mapping"},
  };
  for (const Refusal& c : cases) EXPECT_THAT(FailureOf([&] { Parse(c.input); }), HasSubstr(c.message));
}

TEST(Settings, AFailureNamesTheFile) {
  const TempFolder folder;
  EXPECT_THAT(FailureOf([&] { LoadSettings(folder.Write("bad.yaml", "typo: 1")); }), HasSubstr("bad.yaml: typo"));
  EXPECT_THAT(FailureOf([&] { LoadSettings(folder.path() / "absent.yaml"); }), HasSubstr("absent.yaml"));
}

TEST(Settings, RefusesANameThatNoNodeCanHave) {
  for (const char* name : {"Worker", "a,b=c", "a/b"}) {
    EXPECT_THAT(FailureOf([&] { ToObserverSettings({.node_name = name}); }), HasSubstr("cannot be a node's name"));
  }
  EXPECT_EQ(ToObserverSettings({.node_name = "worker-1.test"}).node_name, "worker-1.test");
}

TEST(Settings, TheKubeletIsLeftAloneWhenItsReporterIsOff) {
  EXPECT_TRUE(ToObserverSettings(Parse("")).kubelet);
  EXPECT_FALSE(ToObserverSettings(Parse("reporters: {kubelet: false}")).kubelet);
}

}  // namespace
}  // namespace agent
