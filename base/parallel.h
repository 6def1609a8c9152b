#pragma once

#include <cstddef>
#include <functional>

// Calls `work` with each position below `count`, on as many threads as there are CPUs. After a failure no further
// call starts, and the failure is passed on.
void ForEachInParallel(size_t count, const std::function<void(size_t position)>& work);
