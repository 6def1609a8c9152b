#include "sources/kubelet/config_files.h"

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/format/merge_patch.h"
#include "base/format/yaml.h"
#include "base/text.h"
#include "kube/kubelet/config.h"

namespace sources {
namespace {

struct Layout {
  Path file;
  Path drop_ins;
};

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

std::vector<Path> FilesOf(const Layout& layout) {
  std::vector<Path> files;
  if (!layout.file.empty()) files.push_back(layout.file);
  if (!layout.drop_ins.empty()) AddDropIns(layout.drop_ins, files);
  return files;
}

std::vector<Path> FindFiles(const KubeletSettings& settings, const Path& root) {
  if (!settings.config_dir.empty() && !MayExist(settings.config_dir))
    FailWithErrno("cannot list " + settings.config_dir.string());
  if (!settings.config_file.empty() || !settings.config_dir.empty())
    return FilesOf({.file = settings.config_file, .drop_ins = settings.config_dir});
  const std::vector<Layout> usual = {
      {.file = settings.root_dir / "config.yaml", .drop_ins = root / "etc/kubernetes/kubelet.conf.d"},
      {.drop_ins = root / "var/lib/rancher/k3s/agent/etc/kubelet.conf.d"},
      {.drop_ins = root / "var/lib/rancher/rke2/agent/etc/kubelet.conf.d"},
      {.file = root / "etc/kubernetes/kubelet/config.json", .drop_ins = root / "etc/kubernetes/kubelet/config.json.d"},
      {.file = root / "etc/kubernetes/kubelet/kubelet-config.json"},
  };
  for (const Layout& layout : usual) {
    if (!layout.file.empty() && !MayExist(layout.file)) continue;
    if (std::vector<Path> files = FilesOf(layout); !files.empty()) return files;
  }
  return {};
}

}  // namespace

// Mirrors loadConfigFile and mergeKubeletConfigurations in cmd/kubelet/app/server.go. The flags that the kubelet then
// applies, in kubeletConfigFlagPrecedence, are hidden from us.
std::optional<ConfigFiles> ReadConfigFiles(const KubeletSettings& settings, const Path& root) {
  const std::vector<Path> files = FindFiles(settings, root);
  if (files.empty()) return std::nullopt;
  ConfigFiles result{.merged = Json::Object()};
  for (const Path& file : files) {
    const std::string text = ReadFile(file);
    WithContext(file.string(), [&] {
      const Json content = ParseDocument(text);
      kube::ReadKubeletConfig(content.View());  // So that a bad value is blamed on its own file.
      if (content.View().Exists()) result.merged = ApplyMergePatch(result.merged.View(), content.View());
    });
  }
  result.origin = files.front().string() + (files.size() > 1 ? fmt::format(" and {} more", files.size() - 1) : "");
  return result;
}

}  // namespace sources
