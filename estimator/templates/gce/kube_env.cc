#include "estimator/templates/gce/kube_env.h"

#include <algorithm>

#include "base/error.h"
#include "base/format/yaml.h"
#include "base/text.h"

namespace estimator {
namespace {

// "a=1,b=2". The kubelet's flag for eviction has "<" in place of "=".
StringMap ParsePairs(std::string_view list) {
  StringMap pairs;
  for (const std::string_view item : Split(list, ',')) {
    const char separator = item.find('<') < item.find('=') ? '<' : '=';
    auto [name, value] = SplitPair(item, separator);
    pairs[name] = std::move(value);
  }
  return pairs;
}

// Both "--name=value" and "--name value".
void AddFlags(const std::string& text, StringMap& flags) {
  const std::vector<std::string_view> words = Split(text, ' ');
  for (size_t i = 0; i < words.size(); ++i) {
    if (!words[i].starts_with("--")) continue;
    const size_t equals = words[i].find('=');
    std::string value;
    if (equals != std::string_view::npos) {
      value = words[i].substr(equals + 1);
    } else if (i + 1 < words.size() && !words[i + 1].starts_with("--")) {
      value = words[i + 1];
    }
    std::erase_if(value, [](char c) { return c == '"' || c == '\''; });
    flags[std::string(words[i].substr(0, equals))] = std::move(value);
  }
}

// The three places in which a value may stand. Their names do not collide.
class KubeEnvValues {
 public:
  explicit KubeEnvValues(JsonView env) {
    for (const char* key : {"NODE_LABELS", "NODE_TAINTS", "MAX_PODS_PER_NODE"}) {
      if (env[key].Exists()) all_[key] = env[key].Scalar();
    }
    for (const char* key : {"KUBELET_ARGS", "KUBELET_TEST_ARGS"}) AddFlags(env[key].String(), all_);
    const std::string variables = env["AUTOSCALER_ENV_VARS"].String();
    for (const std::string_view item : Split(variables, ';'))
      all_.insert(WithContext("AUTOSCALER_ENV_VARS", [&] { return SplitPair(item); }));
  }

  // Calls `use` with the first of them that is there.
  template <typename Use>
  void UseFirstOf(std::initializer_list<std::string_view> names, const Use& use) const {
    const auto* name = std::ranges::find_if(names, [&](std::string_view one) { return all_.contains(one); });
    if (name != names.end()) WithContext(*name, [&] { use(all_.find(*name)->second); });
  }

 private:
  StringMap all_;
};

}  // namespace

// Mirrors extractLabelsFromKubeEnv, extractTaintsFromKubeEnv, extractKubeReservedFromKubeEnv and their like in
// cluster-autoscaler/cloudprovider/gce/templates.go of kubernetes/autoscaler.
KubeEnv ParseKubeEnv(std::string_view text) {
  const KubeEnvValues values(ParseDocument(text).View());
  KubeEnv env;
  values.UseFirstOf({"node_labels", "NODE_LABELS", "--node-labels"},
                    [&](const std::string& list) { env.labels = ParsePairs(list); });
  values.UseFirstOf({"node_taints", "NODE_TAINTS", "--register-with-taints"}, [&](const std::string& list) {
    for (const std::string_view item : Split(list, ',')) AddTaint(kube::ParseTaint(item), env.taints);
  });
  const auto as_mapping = [&](const char* key) {
    return [&env, key](const std::string& list) { env.kubelet.AddIfAny(key, Json::ObjectOf(ParsePairs(list))); };
  };
  values.UseFirstOf({"kube_reserved", "--kube-reserved"}, as_mapping("kubeReserved"));
  values.UseFirstOf({"--system-reserved"}, as_mapping("systemReserved"));
  values.UseFirstOf({"evictionHard", "--eviction-hard"}, as_mapping("evictionHard"));
  values.UseFirstOf({"--max-pods", "MAX_PODS_PER_NODE"},
                    [&](const std::string& count) { env.kubelet.Add("maxPods", ResolvePlainScalar(count)); });
  values.UseFirstOf({"extended_resources"}, [&](const std::string& list) {
    for (const auto& [resource, amount] : ParsePairs(list))
      env.extended_resources[resource] = kube::Quantity::Parse(amount);
  });
  const auto as_text = [&](const char* key) {
    return [&env, key](const std::string& value) { env.kubelet.AddIfAny(key, value); };
  };
  values.UseFirstOf({"--cpu-manager-policy"}, as_text("cpuManagerPolicy"));
  values.UseFirstOf({"--memory-manager-policy"}, as_text("memoryManagerPolicy"));
  values.UseFirstOf({"--topology-manager-policy"}, as_text("topologyManagerPolicy"));
  values.UseFirstOf({"--topology-manager-scope"}, as_text("topologyManagerScope"));
  values.UseFirstOf({"--reserved-cpus"}, as_text("reservedSystemCPUs"));
  values.UseFirstOf({"--cpu-manager-policy-options"}, as_mapping("cpuManagerPolicyOptions"));
  values.UseFirstOf({"ephemeral_storage_local_ssd_count"},
                    [&](const std::string& count) { env.local_ssds = count != "0"; });
  values.UseFirstOf({"os"}, [&](const std::string& name) { env.os = name; });
  values.UseFirstOf({"arch"}, [&](const std::string& name) { env.arch = name; });
  values.UseFirstOf({"os_distribution"}, [&](const std::string& name) { env.distribution = name; });
  return env;
}

void AddLabel(const std::string& key, const std::string& value, StringMap& labels) {
  if (const std::string& present = labels.emplace(key, value).first->second; present != value)
    Fail(R"(the label {} is in conflict: it is both "{}" and "{}")", Excerpt(key), Excerpt(present), Excerpt(value));
}

void AddTaint(kube::Taint taint, std::vector<kube::Taint>& taints) {
  std::erase_if(taints, [&](const kube::Taint& one) { return one.key == taint.key && one.effect == taint.effect; });
  taints.insert(std::ranges::upper_bound(taints, taint), std::move(taint));
}

}  // namespace estimator
