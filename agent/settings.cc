#include "agent/settings.h"

#include <fmt/format.h>

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>

#include "base/error.h"
#include "base/format/yaml.h"
#include "base/text.h"
#include "sources/kubelet/distributions.h"

namespace agent {
namespace {

void ReadPath(JsonView json, const Path& folder, Path& path) {
  if (json.String().empty()) return;
  path = (folder / json.String()).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
}

void ReadKubelet(JsonView json, const Path& folder, sources::KubeletSettings& kubelet) {
  json.RejectUnknownKeys(
      {"rootDir", "devicePluginDir", "certificate", "configFile", "configDir", "overrides", "distribution"});
  kubelet.distribution = json["distribution"].String();
  if (!kubelet.distribution.empty()) json["distribution"].ParseWith(sources::CheckDistribution);
  kubelet.root_is_open = json["rootDir"].String().empty();
  ReadPath(json["rootDir"], folder, kubelet.root_dir);
  ReadPath(json["devicePluginDir"], folder, kubelet.device_plugin_dir);
  ReadPath(json["certificate"], folder, kubelet.certificate);
  ReadPath(json["configFile"], folder, kubelet.config_file);
  ReadPath(json["configDir"], folder, kubelet.config_dir);
  kube::CheckKubeletOverrides(json["overrides"]);
  kubelet.overrides = Json(json["overrides"]);
}

void SwitchReporters(JsonView json, Settings& settings) {
  reporters::LiveSettings& live = settings.live;
  const std::map<std::string_view, bool*> switches = {{"headroom", &live.usage.headroom_on},
                                                      {"nodeMetrics", &live.usage.metrics_on},
                                                      {"pressure", &live.usage.pressure_on},
                                                      {"dropIns", &live.drop_ins},
                                                      {"plugins", &live.plugins}};
  std::vector<std::string_view> names(settings.reporters.size());
  std::ranges::transform(settings.reporters, names.begin(), &reporters::Reporter::name);
  for (const auto& [name, on] : switches) {
    names.push_back(name);
    *on = json[name].Bool(*on);
  }
  for (const auto& [name, on] : json.Members()) {
    if (std::ranges::count(names, name) == 0)
      on.Reject("unknown reporter", fmt::format("the known ones are {}", fmt::join(names, ", ")));
  }
  std::erase_if(settings.reporters,
                [&](const reporters::Reporter& reporter) { return !json[reporter.name].Bool(true); });
}

void ReadSeconds(JsonView json, int64_t least, std::chrono::seconds& seconds) {
  if (json.Exists()) seconds = std::chrono::seconds(json.Between(least, 86'400));
}

void ReadPercent(JsonView json, int64_t& percent) {
  if (json.Exists()) percent = json.Between(1, 100);
}

void ReadThresholds(JsonView json, reporters::Thresholds& thresholds) {
  json.RejectUnknownKeys({"raise", "clear", "taint"});
  ReadPercent(json["raise"], thresholds.raise);
  ReadPercent(json["clear"], thresholds.clear);
  thresholds.taint = json["taint"].Bool();
  if (thresholds.clear > thresholds.raise)
    json["clear"].Reject(fmt::format("is {}, and must not be above the value of `raise`", thresholds.clear));
}

void ReadUsage(JsonView json, const Path& folder, reporters::UsageSettings& usage) {
  json["usage"].RejectUnknownKeys({"intervalSeconds", "root", "cgroupRoot"});
  ReadSeconds(json["usage"]["intervalSeconds"], 1, usage.interval);
  ReadPath(json["usage"]["root"], folder, usage.root);
  ReadPath(json["usage"]["cgroupRoot"], folder, usage.cgroup_root);
  json["headroom"].RejectUnknownKeys({"targetPercent", "riseSeconds"});
  ReadPercent(json["headroom"]["targetPercent"], usage.headroom.target_percent);
  ReadSeconds(json["headroom"]["riseSeconds"], 1, usage.headroom.rise);
  json["nodeMetrics"].RejectUnknownKeys({"intervalSeconds"});
  ReadSeconds(json["nodeMetrics"]["intervalSeconds"], 1, usage.metrics_interval);
  json["pressure"].RejectUnknownKeys({"cpu", "memory", "numaMemory"});
  ReadThresholds(json["pressure"]["cpu"], usage.pressure.cpu);
  ReadThresholds(json["pressure"]["memory"], usage.pressure.memory);
  ReadThresholds(json["pressure"]["numaMemory"], usage.pressure.numa_memory);
}

void ReadForSchedulers(JsonView json, const Path& folder, Settings& settings) {
  json["nrt"].RejectUnknownKeys({"informerMode"});
  if (const std::string mode = json["nrt"]["informerMode"].OneOf({"Shared", "Dedicated"}); !mode.empty())
    settings.nrt_informer = mode == "Shared" ? cnr::InformerMode::kShared : cnr::InformerMode::kDedicated;
  json["katalyst"].RejectUnknownKeys({"safePolicy", "socket"});
  settings.katalyst_safe_policy = json["katalyst"]["safePolicy"].Bool();
  ReadPath(json["katalyst"]["socket"], folder, settings.katalyst_socket);
}

// In lower case, as the kubelet takes it.
std::string HostName() {
  std::array<char, 256> buffer{};
  if (gethostname(buffer.data(), buffer.size() - 1) != 0) FailWithErrno("cannot get the host's name");
  std::string name = buffer.data();
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  return name;
}

}  // namespace

Settings ParseSettings(std::string_view text, const Path& folder) {
  const Json json = ParseDocument(text);
  if (json["version"].Integer(1) != 1) json["version"].Reject("this release reads version 1 only");
  json.View().RejectUnknownKeys(
      {"version",        "nodeName", "kubeconfig",  "socket",     "publish",    "logLevel",  "logFormat",
       "metricsAddress", "kubelet",  "reporters",   "publishNrt", "reportsDir", "pluginDir", "pluginGraceSeconds",
       "usage",          "headroom", "nodeMetrics", "pressure",   "nrt",        "katalyst"});
  Settings settings;
  settings.node_name = json["nodeName"].String();
  ReadPath(json["kubeconfig"], folder, settings.kubeconfig);
  ReadPath(json["socket"], folder, settings.socket);
  settings.publish = json["publish"].Bool(settings.publish);
  if (json["logLevel"].Exists()) settings.log_level = json["logLevel"].ParseWith(ParseSeverity);
  settings.json_log = json["logFormat"].OneOf({"text", "json"}) == "json";
  settings.metrics_address = json["metricsAddress"].String();
  ReadKubelet(json["kubelet"], folder, settings.kubelet);
  SwitchReporters(json["reporters"], settings);
  settings.publish_nrt = json["publishNrt"].Bool();
  ReadPath(json["reportsDir"], folder, settings.live.reports_dir);
  ReadPath(json["pluginDir"], folder, settings.live.plugin.folder);
  ReadSeconds(json["pluginGraceSeconds"], 0, settings.live.plugin.grace);
  ReadUsage(json.View(), folder, settings.live.usage);
  ReadForSchedulers(json.View(), folder, settings);
  return settings;
}

Settings LoadSettings(const Path& config) {
  if (config.empty() && !MayExist(kDefaultConfig)) return {};
  const Path path = config.empty() ? kDefaultConfig : config;
  return ReadWith(path, [&](const std::string& text) { return ParseSettings(text, absolute(path).parent_path()); });
}

Path UserSocket() {
  const char* folder = std::getenv("XDG_RUNTIME_DIR");
  return folder == nullptr || *folder == '\0' ? Path() : Path(folder) / "cnr-agent/agent.sock";
}

Path DefaultSocket() {
  if (geteuid() == 0) return kSystemSocket;
  if (UserSocket().empty())
    Fail({.cause = "XDG_RUNTIME_DIR is not set, so there is no place for the socket", .fix = "give --socket"});
  return UserSocket();
}

Path SocketOf(const Settings& settings) {
  return std::filesystem::absolute(settings.socket.empty() ? DefaultSocket() : settings.socket);
}

sources::ObserverSettings ToObserverSettings(const Settings& settings) {
  const std::string& name = settings.node_name;
  if (name.size() > 253 || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") != std::string::npos) {
    Fail("\"{}\" cannot be a node's name: use lower-case letters, digits, '-' and '.', as in `kubectl get nodes`",
         Excerpt(name));
  }
  sources::ObserverSettings observer{.node_name = name.empty() ? HostName() : name, .sysroot = settings.sysroot};
  if (std::ranges::any_of(settings.reporters, &reporters::Reporter::knows_allocations))
    observer.kubelet = sources::WithRootFound(settings.kubelet);
  observer.katalyst_socket = settings.katalyst_socket;
  observer.dra = std::ranges::count(settings.reporters, reporters::kDraReporter, &reporters::Reporter::name) > 0;
  return observer;
}

}  // namespace agent
