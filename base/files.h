// Reading files and folders.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"

using Path = std::filesystem::path;

// Owns a file descriptor.
class UniqueFd {
 public:
  UniqueFd() = default;
  explicit UniqueFd(int fd) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  UniqueFd& operator=(UniqueFd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~UniqueFd();

  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

inline constexpr size_t kMaxFileBytes = size_t{64} << 20U;

// Fails as unavailable, with "`what`: <errno's text>".
[[noreturn]] void FailWithErrno(const std::string& what);

// These fail, naming the file, when it is unreadable or larger than the limit.
std::string ReadAll(int fd, const std::string& name, size_t max_bytes = kMaxFileBytes);
std::string ReadFile(const Path& path, size_t max_bytes = kMaxFileBytes);

// `parse` applied to the file's text, with the file's name added to its failure.
template <typename Parse>
decltype(auto) ReadWith(const Path& path, const Parse& parse) {
  const std::string text = ReadFile(path);
  return WithContext(path.native(), [&] { return parse(text); });
}

// A trimmed sysfs value. Nothing on any error: drivers refuse the reads that they cannot answer.
std::optional<std::string> ReadAttribute(const Path& path);

// The sorted names in a folder; none if it cannot be listed.
std::vector<std::string> ListFolder(const Path& folder);

// Empty for a folder that can be listed, or that does not exist.
std::string WhyUnlistable(const Path& folder);

// True also where permissions hide the answer: what may be there must not be taken for absent.
bool MayExist(const Path& path);
