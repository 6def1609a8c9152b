#pragma once

namespace io {

// Unmaps the code and constants of the program and its libraries from this process. Each page comes back from the page
// cache when it is next used, so what goes for good is what only the start has touched: tables of symbols, the
// libraries that libcurl brings for protocols that we never speak, and the code of a TLS handshake.
void ReleaseProgramPages();

}  // namespace io
