#include "io/folder_watch.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace io {

FolderWatch::FolderWatch(Loop& loop, Handler on_change) : loop_(loop), on_change_(std::move(on_change)) {}

bool FolderWatch::Watch(const std::vector<Path>& folders) {
  if (!inotify_) {
    inotify_ = UniqueFd(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
    if (!inotify_) return false;
    readable_ = loop_.WhenReady(inotify_.get(), Loop::Direction::kRead, [this] { ReadEvents(); });
  }
  constexpr uint32_t kEvents = IN_CLOSE_WRITE | IN_MOVED_TO | IN_MOVED_FROM | IN_CREATE | IN_DELETE | IN_ONLYDIR;
  bool watching = true;
  for (const Path& folder : folders) {
    if (inotify_add_watch(inotify_.get(), folder.c_str(), kEvents) < 0 && errno != ENOENT) watching = false;
  }
  return watching;
}

void FolderWatch::ReadEvents() {
  alignas(inotify_event) std::array<char, 8192> buffer;
  const ssize_t size = read(inotify_.get(), buffer.data(), buffer.size());
  for (size_t at = 0; static_cast<ssize_t>(at) < size;) {
    const auto* event = reinterpret_cast<const inotify_event*>(&buffer.at(at));
    on_change_(event->len > 0 ? static_cast<const char*>(event->name) : "");
    at += sizeof(inotify_event) + event->len;
  }
}

Path NearestFolder(Path folder) {
  while (!MayExist(folder)) folder = folder.parent_path();
  return folder;
}

}  // namespace io
