// Where the API server is, and who we are to it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/format/json.h"
#include "io/subprocess.h"

namespace kube {

// A token, key or certificate. A file is read again at each use, so rotation needs no signal.
struct Secret {
  std::string text;
  Path file;

  bool empty() const { return text.empty() && file.empty(); }
  std::string Read() const { return file.empty() ? text : ReadFile(file); }
};

struct ExecPlugin {
  io::Command command;
  std::string api_version;
  std::string install_hint;
};

struct Cluster {
  std::string server;       // "https://host:port", perhaps with a path, without a final slash.
  std::string server_name;  // The name to verify, if not the server's host.
  std::optional<std::string> proxy;
  Secret authorities;
  Secret token;
  Secret certificate;
  Secret key;
  std::optional<ExecPlugin> exec;  // Only where there is neither a token nor a certificate.
  Json exec_config;                // What the cluster's entry has to say to such a plugin.
  std::vector<std::string> impersonation_headers;
  std::string name_space;  // The context's. May be empty.
  std::string fix_for_missing_right = "bind it to the ClusterRole in packaging/rbac.yaml";
};

// How a person at a command line picks among the entries of a kubeconfig. The agent picks nothing.
struct KubeconfigChoices {
  std::string context;        // Empty for the current one.
  bool is_person = false;     // Who may take minutes to log in.
  bool has_terminal = false;  // Standard input is one, and is free for a login.
};

// One context of these kubeconfig files; of two entries with one name the earlier counts.
// Fails on anything that would send credentials to an unverified peer.
Cluster ReadKubeconfig(const std::vector<Path>& files, const KubeconfigChoices& choices = {});
// The names of all their contexts.
std::vector<std::string> ContextsIn(const std::vector<Path>& files);

// From `kubeconfig` if given, else KUBECONFIG, else the pod's service account. Nothing means standalone.
std::optional<Cluster> FindCluster(const Path& kubeconfig);

// The files that kubectl would read: `kubeconfig` if given, else those of KUBECONFIG, else ~/.kube/config if it exists.
std::vector<Path> KubectlsFiles(const Path& kubeconfig);
// From those files, else the pod's service account. Fails if there is neither.
Cluster FindClusterAsKubectl(const Path& kubeconfig, const KubeconfigChoices& choices);

// Puts an IPv6 address in brackets.
std::string UrlHost(const std::string& host);

}  // namespace kube
