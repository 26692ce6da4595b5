// The machine's peak arithmetic rate and memory bandwidth, on one core and on two.
#include <array>

#include "layers/simd.hpp"
#include "speed.hpp"

namespace speed {
namespace {

void time_multiply_add_peak(State& state) {
  constexpr int chain_count = 12;  // enough to hide the latency, and few enough for 16 registers
  constexpr int chain_length = 10'000;
  volatile float opaque_value = 0.5F;
  const float factor = opaque_value;
  std::array<layers::SimdFloat, chain_count> sums{};
  for (layers::SimdFloat& sum : sums) sum += opaque_value;
  for ([[maybe_unused]] auto iteration : state) {
    for (int i = 0; i < chain_length; ++i) {
#pragma GCC unroll 12
      for (layers::SimdFloat& sum : sums) sum = sum * factor + factor;
    }
  }
  for (const layers::SimdFloat sum : sums) opaque_value = layers::sum_lanes(sum);
  report_rate(state, "flops", 2.0 * layers::lane_count * chain_count * chain_length);
}

// y += a x, the optimizer's usual pass, on vectors far larger than the caches.
void time_memory_bandwidth(State& state) {
  constexpr int size = 32'000'000;
  const Eigen::VectorXf x = Eigen::VectorXf::Ones(size);
  Eigen::VectorXf y = x;
  for ([[maybe_unused]] auto iteration : state) {
    y += 0.5F * x;
    benchmark::DoNotOptimize(y.data());
  }
  report_rate(state, "bytes", 3.0 * size * sizeof(float));
}

}  // namespace

void register_machine_benchmarks() {
  register_benchmark(time_multiply_add_peak, "machine/peak")->Threads(1)->Threads(2);
  register_benchmark(time_memory_bandwidth, "machine/bandwidth")
      ->Threads(1)
      ->Threads(2)
      ->Iterations(20);
}

}  // namespace speed
