#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

void ForEachInParallel(size_t count, const std::function<void(size_t position)>& work) {
  // Each thread holds one node whole, and more of them gain little.
  constexpr size_t kMostThreads = 8;
  std::atomic<size_t> next = 0;
  const auto take_turns = [&] {
    try {
      for (size_t position = next++; position < count; position = next++) work(position);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> helpers;
  const size_t threads = std::min({count, kMostThreads, size_t{std::thread::hardware_concurrency()}});
  for (size_t i = 1; i < threads; ++i) helpers.push_back(std::async(std::launch::async, take_turns));
  take_turns();
  for (std::future<void>& helper : helpers) helper.get();
}
