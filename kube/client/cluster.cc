#include "kube/client/cluster.h"

#include <openssl/evp.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/format/yaml.h"
#include "base/text.h"

namespace kube {
namespace {

struct Kubeconfig {
  Path path;
  Json content;
};

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string DecodeBase64(JsonView json) {
  const std::string text = json.String();
  const std::unique_ptr<EVP_ENCODE_CTX, decltype(&EVP_ENCODE_CTX_free)> decoder(EVP_ENCODE_CTX_new(),
                                                                                EVP_ENCODE_CTX_free);
  EVP_DecodeInit(decoder.get());
  std::vector<unsigned char> bytes(text.size() + 1);
  int body = 0;
  int tail = 0;
  if (EVP_DecodeUpdate(decoder.get(), bytes.data(), &body, reinterpret_cast<const unsigned char*>(text.data()),
                       static_cast<int>(text.size())) < 0 ||
      EVP_DecodeFinal(decoder.get(), &bytes.at(static_cast<size_t>(body)), &tail) < 0 ||
      (body + tail == 0 && !text.empty())) {
    json.Reject("is not base64");
  }
  return {bytes.begin(), bytes.begin() + body + tail};
}

// Relative paths are relative to the kubeconfig that names them.
Path FileAt(JsonView json, const Path& folder) { return json.String().empty() ? Path() : folder / json.String(); }

Secret ReadPem(JsonView entry, const std::string& key, const Path& folder) {
  if (std::string text = DecodeBase64(entry[key + "-data"]); !text.empty()) return {.text = std::move(text)};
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
}

ExecPlugin ReadExec(JsonView json, const Path& folder, const Cluster& cluster) {
  ExecPlugin plugin{.api_version = json["apiVersion"].Required().String(),
                    .install_hint = json["installHint"].String()};
  if (json["interactiveMode"].String() == "Always")
    json["interactiveMode"].Reject("the agent has no terminal to offer");
  const std::string program = json["command"].Required().String();
  plugin.command.arguments = {program.find('/') == std::string::npos ? program : (folder / program).string()};
  for (const JsonView argument : json["args"].Items()) plugin.command.arguments.push_back(argument.Scalar());
  for (const JsonView variable : json["env"].Items()) {
    plugin.command.environment.push_back(variable["name"].Required().String() + "=" + variable["value"].Scalar());
  }
  Json spec = Json::Object().Add("interactive", false);
  if (json["provideClusterInfo"].Bool()) {
    const std::string pem = cluster.authorities.Read();
    std::vector<unsigned char> encoded((pem.size() / 3 * 4) + 5);
    const int size = EVP_EncodeBlock(encoded.data(), reinterpret_cast<const unsigned char*>(pem.data()),
                                     static_cast<int>(pem.size()));
    spec.Add("cluster",
             Json::Object()
                 .Add("server", cluster.server)
                 .AddIfAny("tls-server-name", cluster.server_name)
                 .AddIfAny("proxy-url", cluster.proxy.value_or(""))
                 .AddIfAny("certificate-authority-data", std::string(encoded.begin(), encoded.begin() + size)));
  }
  const Json info =
      Json::Object().Add("apiVersion", plugin.api_version).Add("kind", "ExecCredential").Add("spec", spec);
  plugin.command.environment.push_back("KUBERNETES_EXEC_INFO=" + info.Dump());
  return plugin;
}

void ReadUser(JsonView json, const Path& folder, Cluster& cluster) {
  for (const char* key : {"username", "password", "auth-provider", "as-user-extra"}) {
    if (!Json(json[key]).Empty())
      json[key].Reject("is not supported: use a token, a client certificate or an exec plugin");
  }
  cluster.token = {.text = json["token"].Scalar(), .file = FileAt(json["tokenFile"], folder)};
  cluster.certificate = ReadPem(json, "client-certificate", folder);
  cluster.key = ReadPem(json, "client-key", folder);
  if (cluster.certificate.empty() != cluster.key.empty())
    json.Reject("needs client-certificate and client-key together");
  if (json["exec"].Exists()) cluster.exec = ReadExec(json["exec"], folder, cluster);
  const auto impersonate = [&](std::string_view header, JsonView value) {
    const std::string text = value.String();
    if (Printable(text) != text) value.Reject("holds a control character");
    if (!text.empty()) cluster.impersonation_headers.push_back(fmt::format("Impersonate-{}: {}", header, text));
  };
  impersonate("User", json["as"]);
  impersonate("Uid", json["as-uid"]);
  for (const JsonView group : json["as-groups"].Items()) impersonate("Group", group);
}

std::optional<Cluster> InCluster() {
  const std::string host = Environment("KUBERNETES_SERVICE_HOST");
  if (host.empty()) return std::nullopt;
  const std::string port = Environment("KUBERNETES_SERVICE_PORT");
  const Path account = "/var/run/secrets/kubernetes.io/serviceaccount";
  return Cluster{.server = fmt::format("https://{}:{}", UrlHost(host), port.empty() ? "443" : port),
                 .authorities = {.file = account / "ca.crt"},
                 .token = {.file = account / "token"}};
}

}  // namespace

Cluster ReadKubeconfig(const std::vector<Path>& files) {
  std::vector<Kubeconfig> configs;
  std::string context;
  for (const Path& path : files) {
    const std::string text = ReadFile(path);
    WithContext(path.string(), [&] {
      configs.push_back({path, ParseDocument(text)});
      if (context.empty()) context = configs.back().content["current-context"].Scalar();
    });
  }
  if (context.empty())
    Fail({.cause = fmt::format("{}: current-context is not set", files.front().string()),
          .fix = "run `kubectl config use-context`"});
  std::string cluster_name;
  std::string user_name;
  ReadEntry(configs, "context", context, [&](JsonView json, const Path& /*folder*/) {
    cluster_name = json["cluster"].Required().Scalar();
    user_name = json["user"].Scalar();
  });
  Cluster cluster;
  ReadEntry(configs, "cluster", cluster_name,
            [&](JsonView json, const Path& folder) { ReadServer(json, folder, cluster); });
  if (user_name.empty()) return cluster;
  ReadEntry(configs, "user", user_name, [&](JsonView json, const Path& folder) { ReadUser(json, folder, cluster); });
  return cluster;
}

std::optional<Cluster> FindCluster(const Path& kubeconfig) {
  if (!kubeconfig.empty()) return ReadKubeconfig({kubeconfig});
  const std::string list = Environment("KUBECONFIG");
  if (list.empty()) return InCluster();
  std::vector<Path> files;
  for (const std::string_view file : Split(list, ':')) {
    if (MayExist(file)) files.emplace_back(file);
  }
  if (files.empty())
    Fail({.cause = fmt::format("KUBECONFIG names no file that exists ({})", list),
          .fix = "correct it, or unset it to run standalone"});
  return ReadKubeconfig(files);
}

std::string UrlHost(const std::string& host) { return host.find(':') == std::string::npos ? host : "[" + host + "]"; }

}  // namespace kube
