#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace daho::detail {

/// Runs loops whose iterations are independent. Threads start at the first loop that needs them.
///
/// A thread starts with the same index range in every loop, whose data may still be in its cache,
/// and then steals from the other ranges.
class ThreadPool {
 public:
  struct Parameters {
    double min_parallel_seconds = 100e-6;  ///< A shorter loop stays on the calling thread.
    double spin_seconds = 200e-6;          ///< The next loop usually precedes a thread's wake-up.
    int chunks_per_thread = 16;            ///< The granularity of work stealing.
    /// One loop changes the time estimate t to at least `min_estimate_ratio` * t, and to at most
    /// `max_estimate_ratio` * t + `max_estimate_step` * `min_parallel_seconds`. So one preemption
    /// does not start the threads, and one idle round does not stop them.
    double min_estimate_ratio = 0.8, max_estimate_ratio = 2, max_estimate_step = 0.3;
    double trusted_seconds = 10e-3;  ///< A longer measurement is not limited in that way.
  };

  /// `max_threads` includes the calling thread; 0 means one for each core.
  explicit ThreadPool(int max_threads)
      : max_threads_(max_threads > 0 ? max_threads
                                     : static_cast<int>(std::thread::hardware_concurrency())) {}

  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  ~ThreadPool() {
    is_stopping_ = true;
    ++generation_;
    generation_.notify_all();
    for (std::thread& worker : workers_) worker.join();
  }

  /// Calls `body(i)` for i from 0 to `count - 1`, and rethrows the exception of the lowest i.
  /// `estimated_seconds` is this loop's time on one thread, initially 0, and is updated.
  template <class Body>
  void parallel_for(int count, double& estimated_seconds, const Body& body) {
    body_ = &body;
    invoke_body_ = [](const void* erased, int i) { (*static_cast<const Body*>(erased))(i); };
    run_loop(count, estimated_seconds);
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct alignas(64) IndexRange {
    std::atomic<int> next = 0;
    int end = 0;
  };

  static double get_seconds_since(Clock::time_point begin) {
    return std::chrono::duration<double>(Clock::now() - begin).count();
  }

  void run_loop(int count, double& estimate) {
    const Parameters p;
    const bool is_parallel = estimate > p.min_parallel_seconds;
    const int thread_count = is_parallel ? std::clamp(max_threads_, 1, std::max(count, 1)) : 1;
    chunk_size_ = thread_count == 1 ? count : 1 + count / (p.chunks_per_thread * thread_count);
    partition_indices(count, thread_count);
    if (thread_count > 1) wake_workers(thread_count - 1);
    const Clock::time_point begin = Clock::now();
    const int completed_count = run_iterations(0);
    const double elapsed = get_seconds_since(begin);
    if (completed_count > 0) {
      estimate = std::clamp(
          elapsed * count / completed_count, p.min_estimate_ratio * estimate,
          p.max_estimate_ratio * estimate + p.max_estimate_step * p.min_parallel_seconds);
    }
    if (elapsed > p.trusted_seconds) estimate = std::max(estimate, elapsed);
    for (int busy = busy_count_; busy != 0; busy = busy_count_) wait_for_change(busy_count_, busy);
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

  // The calling thread starts first, so its range is never the shortest.
  void partition_indices(int count, int thread_count) {
    if (std::ssize(ranges_) < thread_count) ranges_ = std::vector<IndexRange>(thread_count);
    range_count_ = thread_count;
    for (int t = 0, first = 0; t < thread_count; ++t) {
      ranges_[t].next.store(first, std::memory_order_relaxed);
      first = ranges_[t].end = first + (count + thread_count - 1 - t) / thread_count;
    }
  }

  void wake_workers(int worker_count) {
    while (std::ssize(workers_) < worker_count) {
      const int thread_index = static_cast<int>(workers_.size()) + 1;
      workers_.emplace_back([this, thread_index, generation = generation_.load()]() mutable {
        for (wait_for_change(generation_, generation); !is_stopping_;
             wait_for_change(generation_, ++generation)) {
          run_iterations(thread_index);
          if (--busy_count_ == 0) busy_count_.notify_one();
        }
      });
    }
    busy_count_ = static_cast<int>(workers_.size());
    ++generation_;
    generation_.notify_all();
  }

  // Returns the number of iterations that this thread ran.
  int run_iterations(int thread_index) {
    int count = 0;
    for (int t = 0; t < range_count_; ++t) {
      auto& [next, end] = ranges_[(thread_index + t) % range_count_];
      while (next < end) {
        const int first = next.fetch_add(chunk_size_);
        for (int i = first; i < std::min(first + chunk_size_, end); ++i, ++count) run_iteration(i);
      }
    }
    return count;
  }

  void run_iteration(int i) {
    try {
      invoke_body_(body_, i);
    } catch (...) {
      const std::lock_guard lock(error_mutex_);
      if (error_ && error_index_ < i) return;
      error_ = std::current_exception();
      error_index_ = i;
    }
  }

  template <class T>
  static void wait_for_change(const std::atomic<T>& value, T old_value) {
    const Clock::time_point begin = Clock::now();
    while (value == old_value && get_seconds_since(begin) < Parameters{}.spin_seconds) {
      std::this_thread::yield();
    }
    value.wait(old_value);
  }

  int max_threads_;
  std::vector<std::thread> workers_;
  const void* body_ = nullptr;
  void (*invoke_body_)(const void*, int) = nullptr;
  std::vector<IndexRange> ranges_;
  int range_count_ = 0;
  int chunk_size_ = 1;
  std::atomic<int> busy_count_ = 0;
  std::atomic<unsigned> generation_ = 0;  // Incremented to start a loop on the workers.
  std::atomic<bool> is_stopping_ = false;
  std::mutex error_mutex_;
  std::exception_ptr error_;
  int error_index_ = 0;
};

}  // namespace daho::detail
