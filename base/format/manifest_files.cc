#include <algorithm>
#include <cctype>

#include "base/format/yaml.h"

namespace {

void AddManifestFiles(const Path& folder, Subfolders subfolders, std::vector<Path>& files) {
  if (const std::string why = WhyUnlistable(folder); !why.empty()) FailUnavailable("{}", why);
  std::error_code ignored;
  for (const std::string& name : ListFolder(folder)) {
    const Path path = folder / name;
    if (!is_directory(path, ignored)) {
      if (IsManifestName(name) && !is_other(path, ignored)) files.push_back(path);
    } else if (subfolders == Subfolders::kEnter && !name.starts_with('.') && !is_symlink(path, ignored)) {
      AddManifestFiles(path, subfolders, files);
    }
  }
}

}  // namespace

bool IsManifestName(std::string_view name) {
  std::string ending = Path(name).extension();
  std::ranges::transform(ending, ending.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return !name.starts_with('.') && (ending == ".yaml" || ending == ".yml" || ending == ".json");
}

std::vector<Path> ManifestFilesAt(const Path& path, Subfolders subfolders) {
  if (std::error_code ignored; !is_directory(path, ignored)) return {path};
  std::vector<Path> files;
  AddManifestFiles(path, subfolders, files);
  if (files.empty()) Fail("{} holds no .json, .yaml or .yml file", path.string());
  return files;
}
