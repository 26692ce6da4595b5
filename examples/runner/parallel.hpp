#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace runner {

/// Calls `body(0)` to `body(count - 1)` on up to `thread_count` threads, including the caller's.
/// If a call throws, one exception is rethrown after all threads have finished.
void parallel_for(int count, int thread_count, const auto& body) {
  std::atomic<int> next_index = 0;
  const auto run_worker = [&] {
    for (int index = next_index++; index < count; index = next_index++) body(index);
  };
  std::vector<std::future<void>> workers;
  for (int i = 1; i < std::min(thread_count, count); ++i) {
    workers.push_back(std::async(std::launch::async, run_worker));
  }
  run_worker();
  for (std::future<void>& worker : workers) worker.get();
}

}  // namespace runner
