#include <fmt/format.h>

#include "kube/client/cluster.h"
#include "tests/unit/support/temp_folder.h"
#include "tests/unit/support/values.h"

namespace kube {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr std::string_view kServer = "server: 'https://api.test:6443'";

class KubeconfigTest : public testing::Test {
 protected:
  Cluster Read(std::string_view user, std::string_view cluster = kServer) const {
    return ReadKubeconfig({folder_.Write("config", fmt::format(R"(
current-context: here
contexts:
- {{name: elsewhere, context: {{cluster: other, user: other}}}}
- {{name: here, context: {{cluster: ours, user: agent}}}}
clusters: [{{name: other, cluster: {{server: 'http://other.test'}}}}, {{name: ours, cluster: {{{}}}}}]
users: [{{name: other, user: {{username: other}}}}, {{name: agent, user: {{{}}}}}])",
                                                               cluster, user))});
  }

  TempFolder folder_;
};

TEST_F(KubeconfigTest, ReadsTheCurrentContextAlone) {
  const Cluster cluster = Read("token: abc",
                               "server: 'https://api.test/prefix/', certificate-authority-data: Q0EgUEVN, "
                               "tls-server-name: inner.test, proxy-url: 'http://proxy.test:3128'");
  EXPECT_EQ(cluster.server, "https://api.test/prefix");
  EXPECT_EQ(cluster.authorities.Read(), "CA PEM");
  EXPECT_EQ(cluster.server_name, "inner.test");
  EXPECT_EQ(cluster.proxy, "http://proxy.test:3128");
  EXPECT_EQ(cluster.token.Read(), "abc");
}

TEST_F(KubeconfigTest, ATokenFileLiesBesideTheKubeconfigAndBeatsAToken) {
  folder_.Write("secrets/token", "from file");
  EXPECT_EQ(Read("token: inline, tokenFile: secrets/token").token.Read(), "from file");
}

TEST_F(KubeconfigTest, ReadsAClientCertificateFromDataOrFiles) {
  const Cluster inlined = Read("client-certificate-data: Y2VydA==, client-key-data: a2V5, client-key: ignored");
  EXPECT_EQ(inlined.certificate.Read(), "cert");
  EXPECT_EQ(inlined.key.Read(), "key");
  const Cluster filed = Read("client-certificate: pki/agent.crt, client-key: /keys/agent.key");
  EXPECT_EQ(filed.certificate.file, folder_.path() / "pki/agent.crt");
  EXPECT_EQ(filed.key.file, "/keys/agent.key");
}

TEST_F(KubeconfigTest, RunsNoExecPluginBesideAnotherCredential) {
  for (const char* other : {"token: abc", "tokenFile: token", "client-certificate: a.crt, client-key: a.key"})
    EXPECT_FALSE(Read(fmt::format("{}, exec: {{apiVersion: v1, command: login}}", other)).exec) << other;
}

TEST_F(KubeconfigTest, HandsAnExecPluginItsExtensionOfTheCluster) {
  const Cluster cluster = Read("exec: {apiVersion: v1, command: login, provideClusterInfo: true}",
                               "server: 'https://api.test', extensions: [{name: other, extension: {audience: no}}, "
                               "{name: client.authentication.k8s.io/exec, extension: {audience: ours}}]");
  EXPECT_THAT(cluster.exec.value().command.environment.back(), HasSubstr(R"("config":{"audience":"ours"})"));
}

TEST_F(KubeconfigTest, ReadsAnExecPlugin) {
  const Cluster cluster = Read(
      "exec: {apiVersion: client.authentication.k8s.io/v1, command: login, args: [--port, 80], "
      "env: [{name: REGION, value: north}], provideClusterInfo: true}",
      "server: 'https://api.test', certificate-authority-data: Q0EgUEVN");
  ASSERT_TRUE(cluster.exec);
  const io::Command& command = cluster.exec->command;
  EXPECT_THAT(command.arguments, ElementsAre("login", "--port", "80"));
  ASSERT_THAT(command.environment, ElementsAre("REGION=north", StartsWith("KUBERNETES_EXEC_INFO=")));
  const std::string& info = command.environment.back();
  EXPECT_THAT(Json::Parse(info.substr(info.find('=') + 1)), IsJson(R"(
apiVersion: client.authentication.k8s.io/v1
kind: ExecCredential
spec: {interactive: false, cluster: {server: 'https://api.test', certificate-authority-data: Q0EgUEVN}})"));
}

TEST_F(KubeconfigTest, AnExecPluginWithASlashLiesBesideTheKubeconfig) {
  EXPECT_THAT(Read("exec: {apiVersion: v1, command: bin/login}").exec.value().command.arguments,
              Contains((folder_.path() / "bin/login").string()));
}

TEST_F(KubeconfigTest, ReadsImpersonation) {
  EXPECT_THAT(Read("as: alice, as-groups: [one, two]").impersonation_headers,
              ElementsAre("Impersonate-User: alice", "Impersonate-Group: one", "Impersonate-Group: two"));
}

TEST_F(KubeconfigTest, RefusesAServerThatItCannotVerify) {
  const std::vector<Refusal> cases = {
      {"", "server: is missing"},
      {"server: 'http://api.test'", "must be https"},
      {"server: 'https://me:hunter2@api.test'", "must be https"},
      {"server: 'https://api.test', insecure-skip-tls-verify: true", "insecure-skip-tls-verify"},
      {"server: 'https://api.test', certificate-authority-data: '!!!!'", "certificate-authority-data: is not base64"},
  };
  for (const Refusal& c : cases) {
    EXPECT_THAT(FailureOf([&] { Read("", c.input); }),
                AllOf(StartsWith(folder_.path().string()), HasSubstr(c.message), Not(HasSubstr("hunter2"))));
  }
}

TEST_F(KubeconfigTest, RefusesCredentialsThatItCannotUseWithoutQuotingThem) {
  const std::vector<Refusal> cases = {
      {"username: me, password: hunter2", "username: is not supported"},
      {"auth-provider: {name: oidc, config: {id-token: hunter2}}", "auth-provider: is not supported"},
      {"client-certificate: agent.crt", "together"},
      {"client-certificate: agent.crt, client-key-data: 'hunter2!'", "client-key-data: is not base64"},
      {"exec: {apiVersion: v1}", "command: is missing"},
      {"exec: {apiVersion: v1, command: login, interactiveMode: Always}", "interactiveMode"},
      {R"(as: "alice\r\nX-Other: hunter2")", "control character"},
  };
  for (const Refusal& c : cases) {
    EXPECT_THAT(FailureOf([&] { Read(c.input); }), AllOf(HasSubstr(c.message), Not(HasSubstr("hunter2"))));
  }
}

TEST_F(KubeconfigTest, NamesAMissingEntry) {
  const std::vector<Refusal> cases = {
      {"", "current-context is not set"},
      {"current-context: gone", "no context is named \"gone\""},
      {"{current-context: a, contexts: [{name: a, context: {cluster: gone}}]}", "no cluster is named \"gone\""},
  };
  for (const Refusal& c : cases) {
    EXPECT_THAT(FailureOf([&] { ReadKubeconfig({folder_.Write("config", c.input)}); }), HasSubstr(c.message));
  }
  EXPECT_THAT(FailureOf([&] { FindCluster(folder_.path() / "absent"); }), HasSubstr("absent"));
}

TEST_F(KubeconfigTest, OfSeveralFilesTheEarlierCountsAndEachHasItsOwnFolder) {
  const Path first = folder_.Write("first/config", R"(
current-context: a
clusters: [{name: ours, cluster: {server: 'https://first.test', certificate-authority: ca.crt}}])");
  const Path second = folder_.Write("second/config", R"(
current-context: b
contexts: [{name: a, context: {cluster: ours, user: agent}}]
clusters: [{name: ours, cluster: {server: 'https://second.test'}}]
users: [{name: agent, user: {tokenFile: token}}])");
  const Cluster cluster = ReadKubeconfig({first, second});
  EXPECT_EQ(cluster.server, "https://first.test");
  EXPECT_EQ(cluster.authorities.file, folder_.path() / "first/ca.crt");
  EXPECT_EQ(cluster.token.file, folder_.path() / "second/token");
}

TEST(UrlHost, BracketsIpv6Alone) {
  EXPECT_EQ(UrlHost("2001:db8::1"), "[2001:db8::1]");
  EXPECT_EQ(UrlHost("192.0.2.1"), "192.0.2.1");
}

}  // namespace
}  // namespace kube
