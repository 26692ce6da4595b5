#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

/// Neural network layers for the examples. The batch is the innermost dimension, so one vector
/// register holds one feature of several points, and no kernel depends on the register's width.
namespace layers {

/// Floats in a vector register.
#if defined(__AVX512F__)
inline constexpr int lane_count = 16;
#elif defined(__AVX__)
inline constexpr int lane_count = 8;
#else
inline constexpr int lane_count = 4;
#endif

/// Points in a tile, the unit of evaluation. Few enough that their activations stay in cache.
/// Feature `f` of point `p` of a tile is at `f * tile_size + p`.
inline constexpr std::ptrdiff_t tile_size = 64;

/// One register of floats, in the vector extension that GCC and Clang share.
using SimdFloat = float __attribute__((vector_size(lane_count * sizeof(float))));

/// One register of integers. Comparing two `SimdFloat` values gives one.
using SimdInt = std::int32_t __attribute__((vector_size(sizeof(SimdFloat))));

/// An unaligned load.
inline SimdFloat load(const void* source) {
  SimdFloat value;
  std::memcpy(&value, source, sizeof value);
  return value;
}

/// An unaligned store.
inline void store(float* target, SimdFloat value) { std::memcpy(target, &value, sizeof value); }

/// max(x, 0), which propagates NaN so that a diverged model shows in its loss.
inline SimdFloat relu(SimdFloat x) { return x < 0 ? SimdFloat{} : x; }

/// The sum of a register's lanes.
inline float sum_lanes(SimdFloat value) {
  using Quad = float __attribute__((vector_size(4 * sizeof(float))));
  std::array<Quad, lane_count / 4> quads{};
  std::memcpy(quads.data(), &value, sizeof value);
  Quad sum{};
  for (const Quad quad : quads) sum += quad;
  return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

/// A matrix of `lane_count` by `lane_count` floats.
using SimdMatrix = std::array<SimdFloat, lane_count>;

/// Transposes by swapping the off-diagonal blocks of each size in turn, from `Step` down to 1.
template <int Step = lane_count / 2>
[[gnu::always_inline]] inline void transpose(SimdMatrix& rows) {
  const auto swap_blocks = []<int... I>(SimdFloat& a, SimdFloat& b,
                                        std::integer_sequence<int, I...>) {
    const SimdFloat upper =
        __builtin_shufflevector(a, b, ((I & Step) != 0 ? I - Step + lane_count : I)...);
    b = __builtin_shufflevector(a, b, ((I & Step) != 0 ? I + lane_count : I + Step)...);
    a = upper;
  };
#pragma GCC unroll 16
  for (int row = 0; row < lane_count; ++row) {
    if ((row & Step) == 0) {
      swap_blocks(rows[row], rows[row | Step], std::make_integer_sequence<int, lane_count>{});
    }
  }
  if constexpr (Step > 1) transpose<Step / 2>(rows);
}

}  // namespace layers
