#include "sources/kubelet/config_files.h"

#include <utility>
#include <vector>

#include "base/error.h"
#include "base/format/merge_patch.h"
#include "base/format/yaml.h"
#include "base/text.h"
#include "kube/kubelet/config.h"
#include "kube/kubelet/flags.h"
#include "sources/kubelet/distributions.h"

namespace sources {
namespace {

// In the kubelet's order: by name, depth first, without following links to folders.
// Mirrors the walk of mergeKubeletConfigurations in cmd/kubelet/app/server.go.
void AddDropIns(const Path& folder, std::vector<Path>& files) {
  for (const std::string& name : ListFolder(folder)) {
    std::error_code ignored;
    if (is_directory(std::filesystem::symlink_status(folder / name, ignored))) {
      AddDropIns(folder / name, files);
    } else if (name.ends_with(".conf")) {
      files.push_back(folder / name);
    }
  }
}

// Each is empty if there is none.
struct FoundFiles {
  Path main;
  std::vector<Path> drop_ins;
  Path flags;
};

FoundFiles FindFiles(const KubeletSettings& settings, const Path& root) {
  if (!settings.config_dir.empty() && !MayExist(settings.config_dir))
    FailWithErrno("cannot list " + settings.config_dir.string());
  FoundFiles named{.main = settings.config_file};
  if (!settings.config_dir.empty()) AddDropIns(settings.config_dir, named.drop_ins);
  if (!settings.config_file.empty() || !settings.config_dir.empty()) return named;

  const auto if_it_exists = [](const Path& path) { return !path.empty() && MayExist(path) ? path : Path(); };
  for (const Distribution& distribution : LikelyDistributions(settings, root)) {
    FoundFiles found{.main = if_it_exists(distribution.config_file), .flags = if_it_exists(distribution.flags_file)};
    if (!distribution.config_dir.empty()) AddDropIns(distribution.config_dir, found.drop_ins);
    const bool has_only_drop_ins = distribution.config_file.empty() && !found.drop_ins.empty();
    if (!found.main.empty() || !found.flags.empty() || has_only_drop_ins) return found;
  }
  return {};
}

Json ReadConfigPart(const Path& file, Json (*parse)(std::string_view)) {
  return ReadWith(file, [&](const std::string& text) {
    Json content = parse(text);
    kube::ReadKubeletConfig(content.View());  // So that a bad value is blamed on its own file.
    return content.View().Exists() ? content : Json::Object();
  });
}

Json ParseConfigFile(std::string_view text) { return ParseDocument(text); }

// The kubelet fills in its default thresholds as it loads the main file, so a drop-in adds to those.
Json WithDefaultThresholds(const Json& main) {
  const Json thresholds = Json::ObjectOf(kube::ReadKubeletConfig(main.View()).eviction_hard);
  return ApplyMergePatch(main.View(), Json::Object().Add("evictionHard", thresholds).View());
}

// A flag replaces its key whole, but for the feature gates.
Json WithFlags(const Json& config, const Json& flags) {
  Json cleared = Json::Object();
  for (const auto& [key, value] : flags.View().Members()) {
    if (key != "featureGates") cleared.Add(key, Json());
  }
  return ApplyMergePatch(ApplyMergePatch(config.View(), cleared.View()).View(), flags.View());
}

}  // namespace

// Mirrors loadConfigFile, mergeKubeletConfigurations and kubeletConfigFlagPrecedence in cmd/kubelet/app/server.go.
// Flags that stand in no file of the distribution's are hidden from us.
std::optional<ConfigFiles> ReadConfigFiles(const KubeletSettings& settings, const Path& root) {
  const FoundFiles found = FindFiles(settings, root);
  std::vector<Path> all = found.drop_ins;
  if (!found.main.empty()) all.insert(all.begin(), found.main);
  if (!found.flags.empty()) all.push_back(found.flags);
  if (all.empty()) return std::nullopt;

  Json merged = found.main.empty() ? Json::Object() : ReadConfigPart(found.main, ParseConfigFile);
  for (const Path& file : found.drop_ins) {
    const Json drop_in = ReadConfigPart(file, ParseConfigFile);
    if (!found.main.empty() && drop_in["evictionHard"].Exists()) merged = WithDefaultThresholds(merged);
    merged = ApplyMergePatch(merged.View(), drop_in.View());
  }
  if (!found.flags.empty()) merged = WithFlags(merged, ReadConfigPart(found.flags, kube::ConfigOfFlags));
  const std::string others = all.size() > 1 ? fmt::format(" and {} more", all.size() - 1) : "";
  return ConfigFiles{.merged = std::move(merged), .origin = all.front().string() + others};
}

}  // namespace sources
