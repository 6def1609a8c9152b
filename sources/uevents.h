// The kernel's announcements of devices that come, go or change.
#pragma once

#include <string_view>

#include "base/files.h"

namespace sources {

// A socket that only listens. Invalid where the kernel refuses one.
UniqueFd OpenUevents();

// Whether a uevent ("add@/devices/...") can change a Machine. Pods' virtual interfaces cannot.
bool ConcernsHardware(std::string_view uevent);

// Takes one uevent off the socket. Returns whether it concerns hardware, or the kernel has dropped some that may.
bool ReceiveHardwareEvent(const UniqueFd& uevents);

}  // namespace sources
