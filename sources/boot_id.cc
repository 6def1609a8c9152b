#include "sources/boot_id.h"

#include "base/files.h"

namespace sources {

std::string ReadBootId() { return ReadAttribute("/proc/sys/kernel/random/boot_id").value_or(""); }

}  // namespace sources
