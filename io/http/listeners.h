// Sockets that listen.
#pragma once

#include <string>
#include <utility>

#include "base/files.h"

namespace io {

// Fails unless the path fits a socket's address.
void CheckSocketPath(const Path& path);

// Also fails if something else than a socket is there.
void CheckSocketPlace(const Path& path);

// With mode 0660. Replaces a socket that was left there, so hold its lock first.
UniqueFd ListenOnPath(const Path& path);

// Fails unless it is [HOST]:PORT. ":9464" is every address; "127.0.0.1:9464" and "[::1]:9464" are one.
void CheckPortAddress(const std::string& address);
UniqueFd ListenOnPort(const std::string& address);
// Whether it has that form, and its host is a loopback address. A name is none, since it could resolve to anything.
bool IsLoopbackAddress(const std::string& address);

// Where a listening Unix socket is bound.
Path PathOf(const UniqueFd& socket);

}  // namespace io
