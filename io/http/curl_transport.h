#pragma once

#include <memory>

#include "io/http/http.h"

namespace io {

// HTTP on libcurl, driven by `loop`.
std::unique_ptr<Transport> MakeCurlTransport(Loop& loop);

}  // namespace io
