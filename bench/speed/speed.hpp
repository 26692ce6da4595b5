#pragma once

#include <benchmark/benchmark.h>

#include <Eigen/Core>
#include <filesystem>
#include <string>
#include <utility>

#include "mnist/images.hpp"

/// Timings of a round, of its parts, and of each of the library's entry points.
namespace speed {

using benchmark::State;

/// Registers `body(state)` as `name`, timed by the wall clock.
template <class Body>
auto* register_benchmark(Body body, const std::string& name) {
  return benchmark::RegisterBenchmark(name.c_str(), std::move(body))
      ->UseRealTime()
      ->Unit(benchmark::kMicrosecond);
}

/// Reports `amount` for each iteration as a rate per second, over all threads. Call it after the
/// loop.
inline void report_rate(State& state, const char* name, double amount) {
  state.counters[name] = {amount * static_cast<double>(state.iterations()),
                          benchmark::Counter::kIsRate};
}

/// Images of uniform noise. The timings do not depend on pixel values.
mnist::Images make_random_images(int count);

/// Uniform points in the range of a floor plan, with random labels.
std::pair<Eigen::MatrixX2f, Eigen::VectorXf> make_random_points(int count);

/// Each of these registers the benchmarks of one source file.
void register_machine_benchmarks();
void register_network_benchmarks();
void register_round_benchmarks(const std::filesystem::path& mnist_directory);
void register_solve_benchmarks();
void register_scaling_benchmarks();
void register_part_benchmarks();

/// Writes the problems that the peers must solve, and the reference gradients for their networks.
void write_problems(const std::filesystem::path& path);

inline constexpr int digits_robot_count = 10;      ///< The team of the digits experiment.
inline constexpr int digits_batch_size = 64;       ///< Its images in a batch.
inline constexpr int mapping_batch_size = 12'500;  ///< The points in a batch of DiNNO's code.
inline constexpr int warmup_rounds = 10;  ///< Untimed rounds, in which buffers are allocated.

/// The team's size in the convex problems. Its graph is a ring.
inline constexpr int convex_robot_count = 10;

}  // namespace speed
