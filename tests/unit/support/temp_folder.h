#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include "base/files.h"

// A new folder, removed with all that it holds. Names are relative to it, and missing parents are made.
class TempFolder {
 public:
  TempFolder() {
    std::string pattern = std::filesystem::temp_directory_path() / "cnr-agent-test-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) FailWithErrno("cannot make " + pattern);
    path_ = pattern;
  }
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder() {
    std::error_code ignored;
    remove_all(path_, ignored);
  }

  const Path& path() const { return path_; }

  Path Write(const Path& name, std::string_view content) const {
    Path file = path_ / name;
    create_directories(file.parent_path());
    std::ofstream(file) << content;
    return file;
  }

  void Link(const Path& name, const Path& target) const {
    create_directories((path_ / name).parent_path());
    create_symlink(target, path_ / name);
  }

  void Remove(const Path& name) const { remove_all(path_ / name); }

 private:
  Path path_;
};
