#pragma once

#include <memory>

#include "io/http/http.h"

namespace kube {

// HTTP on libcurl, driven by `loop`.
std::unique_ptr<Transport> MakeCurlTransport(Loop& loop);

}  // namespace kube
