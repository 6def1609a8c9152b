// The upstream files that are named here are under staging/src/k8s.io/client-go/.
#include "kube/client/cluster.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "base/format/json.h"
#include "base/format/yaml.h"
#include "base/text.h"
#include "kube/client/base64.h"

namespace kube {
namespace {

constexpr const char* kServiceAccount = "/var/run/secrets/kubernetes.io/serviceaccount";

struct Kubeconfig {
  Path path;
  Json content;
};

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// Relative paths are relative to the kubeconfig that names them. Mirrors ResolveLocalPaths in
// tools/clientcmd/loader.go.
Path FileAt(JsonView json, const Path& folder) { return json.String().empty() ? Path() : folder / json.String(); }

Secret ReadPem(JsonView entry, const std::string& key, const Path& folder) {
  const std::string data_key = key + "-data";
  const JsonView data = entry[data_key];
  if (!data.String().empty()) return {.text = data.ParseWith(DecodeBase64)};
  return {.file = FileAt(entry[key], folder)};
}

// Calls `read(entry, its file's folder)` for the entry of that kind ("cluster", "user", "context") and name.
template <typename Read>
void ReadEntry(const std::vector<Kubeconfig>& files, const std::string& kind, const std::string& name,
               const Read& read) {
  for (const Kubeconfig& file : files) {
    const bool found = WithContext(file.path.string(), [&] {
      const auto entries = file.content[kind + "s"].Items();
      const auto entry = std::ranges::find(entries, name, [](JsonView item) { return item["name"].Scalar(); });
      if (entry != entries.end()) read((*entry)[kind], std::filesystem::absolute(file.path).parent_path());
      return entry != entries.end();
    });
    if (found) return;
  }
  Fail("{}: no {} is named \"{}\"", files.front().path.string(), kind, Excerpt(name));
}

void ReadServer(JsonView json, const Path& folder, Cluster& cluster) {
  cluster.server = json["server"].Required().String();
  while (cluster.server.ends_with('/')) cluster.server.pop_back();
  if (!cluster.server.starts_with("https://") || cluster.server.find('@') != std::string::npos) {
    json["server"].Reject("must be https://HOST[:PORT]: the agent talks to verified servers only");
  }
  if (json["insecure-skip-tls-verify"].Bool()) {
    json["insecure-skip-tls-verify"].Reject("is not supported: give certificate-authority instead");
  }
  cluster.server_name = json["tls-server-name"].String();
  if (const std::string proxy = json["proxy-url"].String(); !proxy.empty()) cluster.proxy = proxy;
  cluster.authorities = ReadPem(json, "certificate-authority", folder);
  for (const JsonView extension : json["extensions"].Items()) {
    if (extension["name"].String() == "client.authentication.k8s.io/exec")
      cluster.exec_config = Json(extension["extension"]);
  }
}

// What an exec plugin is told of the request, in KUBERNETES_EXEC_INFO.
Json ExecInfo(const ExecPlugin& plugin, const Cluster& cluster, bool with_cluster) {
  Json spec = Json::Object().Add("interactive", plugin.command.interactive);
  if (with_cluster) {
    spec.Add("cluster", Json::Object()
                            .Add("server", cluster.server)
                            .AddIfAny("tls-server-name", cluster.server_name)
                            .AddIfAny("proxy-url", cluster.proxy.value_or(""))
                            .AddIfAny("certificate-authority-data", EncodeBase64(cluster.authorities.Read()))
                            .AddIfAny("config", cluster.exec_config));
  }
  return Json::Object().Add("apiVersion", plugin.api_version).Add("kind", "ExecCredential").Add("spec", spec);
}

// The interactive modes mirror isInteractive in plugin/pkg/client/auth/exec/exec.go.
ExecPlugin ReadExec(JsonView json, const Path& folder, const Cluster& cluster, const KubeconfigChoices& choices) {
  ExecPlugin plugin;
  plugin.api_version = json["apiVersion"].Required().String();
  plugin.install_hint = json["installHint"].String();
  const std::string mode = json["interactiveMode"].String();
  if (mode == "Always" && !choices.is_person) json["interactiveMode"].Reject("the agent has no terminal to offer");
  if (mode == "Always" && !choices.has_terminal)
    json["interactiveMode"].Reject("the login needs a terminal on standard input",
                                   "run this at one, and not with -f -");
  plugin.command.interactive = choices.has_terminal && mode != "Never";
  // A login in a browser needs the time too, and no terminal.
  if (choices.is_person) plugin.command.timeout = std::chrono::minutes(10);
  const std::string program = json["command"].Required().String();
  const bool from_path = program.find('/') == std::string::npos;
  plugin.command.arguments = {from_path ? program : (folder / program).string()};
  for (const JsonView argument : json["args"].Items()) plugin.command.arguments.push_back(argument.Scalar());
  for (const JsonView variable : json["env"].Items()) {
    plugin.command.environment.push_back(variable["name"].Required().String() + "=" + variable["value"].Scalar());
  }
  const Json info = ExecInfo(plugin, cluster, json["provideClusterInfo"].Bool());
  plugin.command.environment.push_back("KUBERNETES_EXEC_INFO=" + info.Dump());
  return plugin;
}

void ReadImpersonation(JsonView user, Cluster& cluster) {
  const auto impersonate = [&](std::string_view header, JsonView value) {
    const std::string text = value.String();
    if (Printable(text) != text) value.Reject("holds a control character");
    if (!text.empty()) cluster.impersonation_headers.push_back(fmt::format("Impersonate-{}: {}", header, text));
  };
  impersonate("User", user["as"]);
  impersonate("Uid", user["as-uid"]);
  for (const JsonView group : user["as-groups"].Items()) impersonate("Group", group);
}

// Mirrors getUserIdentificationPartialConfig in tools/clientcmd/client_config.go.
void ReadUser(JsonView json, const Path& folder, const KubeconfigChoices& choices, Cluster& cluster) {
  for (const char* key : {"username", "password", "auth-provider", "as-user-extra"}) {
    if (!Json(json[key]).Empty())
      json[key].Reject("is not supported: use a token, a client certificate or an exec plugin");
  }
  cluster.token = {.text = json["token"].Scalar(), .file = FileAt(json["tokenFile"], folder)};
  cluster.certificate = ReadPem(json, "client-certificate", folder);
  cluster.key = ReadPem(json, "client-key", folder);
  if (cluster.certificate.empty() != cluster.key.empty())
    json.Reject("needs client-certificate and client-key together");
  // Mirrors Authenticator.UpdateTransportConfig in plugin/pkg/client/auth/exec/exec.go.
  const bool has_credential = !cluster.token.empty() || !cluster.certificate.empty();
  if (json["exec"].Exists() && !has_credential) cluster.exec = ReadExec(json["exec"], folder, cluster, choices);
  ReadImpersonation(json, cluster);
}

// Mirrors InClusterConfig in rest/config.go.
std::optional<Cluster> InCluster() {
  const std::string host = Environment("KUBERNETES_SERVICE_HOST");
  if (host.empty()) return std::nullopt;
  const std::string port = Environment("KUBERNETES_SERVICE_PORT");
  const Path account = kServiceAccount;
  return Cluster{.server = fmt::format("https://{}:{}", UrlHost(host), port.empty() ? "443" : port),
                 .authorities = {.file = account / "ca.crt"},
                 .token = {.file = account / "token"}};
}

std::vector<Kubeconfig> ReadAllKubeconfigs(const std::vector<Path>& files) {
  std::vector<Kubeconfig> configs;
  for (const Path& path : files) {
    Json content = ReadWith(path, [](const std::string& text) { return ParseDocument(text); });
    configs.push_back({.path = path, .content = std::move(content)});
  }
  return configs;
}

// Empty if KUBECONFIG is not set.
std::vector<Path> FilesOfEnvironment(std::string_view fix) {
  const std::string list = Environment("KUBECONFIG");
  std::vector<Path> files;
  for (const std::string_view file : Split(list, ':')) {
    if (MayExist(file)) files.emplace_back(file);
  }
  if (files.empty() && !list.empty())
    Fail({.cause = fmt::format("KUBECONFIG names no file that exists ({})", list), .fix = std::string(fix)});
  return files;
}

}  // namespace

// Mirrors ClientConfigLoadingRules.Load in tools/clientcmd/loader.go.
Cluster ReadKubeconfig(const std::vector<Path>& files, const KubeconfigChoices& choices) {
  const std::vector<Kubeconfig> configs = ReadAllKubeconfigs(files);
  std::string context = choices.context;
  for (const Kubeconfig& config : configs) {
    if (context.empty())
      context = WithContext(config.path.string(), [&] { return config.content["current-context"].Scalar(); });
  }
  if (context.empty())
    Fail({.cause = fmt::format("{}: current-context is not set", files.front().string()),
          .fix = "run `kubectl config use-context`"});
  std::string cluster_name;
  std::string user_name;
  Cluster cluster;
  ReadEntry(configs, "context", context, [&](JsonView json, const Path& /*folder*/) {
    cluster_name = json["cluster"].Required().Scalar();
    user_name = json["user"].Scalar();
    cluster.name_space = json["namespace"].Scalar();
  });
  ReadEntry(configs, "cluster", cluster_name,
            [&](JsonView json, const Path& folder) { ReadServer(json, folder, cluster); });
  if (user_name.empty()) return cluster;
  ReadEntry(configs, "user", user_name,
            [&](JsonView json, const Path& folder) { ReadUser(json, folder, choices, cluster); });
  return cluster;
}

std::vector<std::string> ContextsIn(const std::vector<Path>& files) {
  std::vector<std::string> names;
  for (const Kubeconfig& config : ReadAllKubeconfigs(files)) {
    for (const JsonView context : config.content["contexts"].Items()) names.push_back(context["name"].Scalar());
  }
  return names;
}

// A daemon has no ~/.kube/config: that of root is likely an administrator's.
std::optional<Cluster> FindCluster(const Path& kubeconfig) {
  if (!kubeconfig.empty()) return ReadKubeconfig({kubeconfig});
  const std::vector<Path> files = FilesOfEnvironment("correct it, or unset it to run standalone");
  return files.empty() ? InCluster() : ReadKubeconfig(files);
}

// Mirrors NewDefaultClientConfigLoadingRules in tools/clientcmd/loader.go.
std::vector<Path> KubectlsFiles(const Path& kubeconfig) {
  if (!kubeconfig.empty()) return {kubeconfig};
  std::vector<Path> files = FilesOfEnvironment("correct it, or unset it");
  const std::string home = Environment("HOME");
  if (const Path own = Path(home) / ".kube/config"; files.empty() && !home.empty() && MayExist(own)) files = {own};
  return files;
}

Cluster FindClusterAsKubectl(const Path& kubeconfig, const KubeconfigChoices& choices) {
  if (const std::vector<Path> files = KubectlsFiles(kubeconfig); !files.empty()) return ReadKubeconfig(files, choices);
  std::optional<Cluster> cluster = choices.context.empty() ? InCluster() : std::nullopt;
  if (!cluster)
    Fail({.cause = "there is no ~/.kube/config, so the cluster is unknown",
          .fix = "give --kubeconfig, or set KUBECONFIG"});
  cluster->name_space = ReadAttribute(Path(kServiceAccount) / "namespace").value_or("");
  return std::move(*cluster);
}

std::string UrlHost(const std::string& host) { return host.find(':') == std::string::npos ? host : "[" + host + "]"; }

}  // namespace kube
