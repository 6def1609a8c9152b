#include "io/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/error.h"

namespace io {

FileLock::FileLock(const Path& path) : path_(path) {
  std::error_code error;
  std::filesystem::create_directories(path.parent_path(), error);
  if (error)
    FailUnavailable(
        {.cause = fmt::format("cannot make the folder {}: {}", path.parent_path().string(), error.message()),
         .fix = "choose another with --socket"});
  file_ = UniqueFd(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (!file_) FailWithErrno("cannot open the lock " + path.string());
}

void FileLock::ReopenIfRemoved() {
  struct stat facts{};
  if (fstat(file_.get(), &facts) == 0 && facts.st_nlink == 0) *this = FileLock(path_);
}

bool FileLock::TryTake() {
  if (flock(file_.get(), LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) FailWithErrno("cannot take the lock in the socket's folder");
  return false;
}

}  // namespace io
