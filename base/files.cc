#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "base/error.h"
#include "base/text.h"

namespace {

UniqueFd Open(const Path& path) { return UniqueFd(open(path.c_str(), O_RDONLY | O_CLOEXEC)); }

}  // namespace

UniqueFd::~UniqueFd() {
  if (fd_ >= 0) close(fd_);
}

void FailWithErrno(const std::string& what) {
  const int code = errno;
  FailUnavailable("{}: {}", what, std::generic_category().message(code));
}

std::string ReadAll(int fd, const std::string& name, size_t max_bytes) {
  std::string text;
  std::array<char, 16384> chunk;
  while (true) {
    const ssize_t size = read(fd, chunk.data(), chunk.size());
    if (size == 0) return text;
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) FailWithErrno("cannot read " + name);
    const auto count = static_cast<size_t>(size);
    if (text.size() + count > max_bytes) Fail("{} is larger than the limit of {} MiB", name, max_bytes >> 20U);
    if (struct stat file{}; text.empty() && count == chunk.size() && fstat(fd, &file) == 0)
      text.reserve(std::min(static_cast<size_t>(file.st_size), max_bytes));
    text.append(chunk.data(), count);
  }
}

std::string ReadFile(const Path& path, size_t max_bytes) {
  const UniqueFd file = Open(path);
  if (!file) FailWithErrno("cannot read " + path.string());
  return ReadAll(file.get(), path.string(), max_bytes);
}

std::optional<std::string> ReadAttribute(const Path& path) {
  const UniqueFd file = Open(path);
  if (!file) return std::nullopt;
  try {
    return std::string(Trim(ReadAll(file.get(), path.string())));
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::vector<std::string> ListFolder(const Path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  std::ranges::sort(names);
  return names;
}

std::string WhyUnlistable(const Path& folder) {
  std::error_code error;
  const std::filesystem::directory_iterator entries(folder, error);
  if (!error || error == std::errc::no_such_file_or_directory) return "";
  return fmt::format("cannot list {}: {}", folder.string(), error.message());
}

bool MayExist(const Path& path) { return access(path.c_str(), F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR); }
