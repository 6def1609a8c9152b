#pragma once

namespace io {

// Unmaps the code and constants of the program and its libraries from this process. Each page comes back from the page
// cache when it is next used, so what goes for good is what only loading has touched: tables of symbols, and the
// libraries that libcurl brings for protocols that we never speak.
void ReleaseProgramPages();

}  // namespace io
