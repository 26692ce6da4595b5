#include "layers/dense.hpp"

#include <algorithm>
#include <array>

#include "layers/product.hpp"
#include "layers/simd.hpp"

namespace layers {
namespace {

void accumulate(float* target, SimdFloat value) { store(target, load(target) + value); }

// Transposes `width` features of a tile, and adds each one's sum over the points to `sums`.
void transpose_and_sum(const float* source, int width, int count, float* target, float* sums) {
  for (int feature = 0; feature < width; feature += lane_count) {
    SimdFloat sum{};
    for (int point = 0; point < count; point += lane_count) {
      SimdMatrix square;
#pragma GCC unroll 16
      for (int i = 0; i < lane_count; ++i) {
        square[i] = load(source + (feature + i) * tile_size + point);
      }
      transpose(square);
#pragma GCC unroll 16
      for (int i = 0; i < lane_count; ++i) {
        store(target + (point + i) * tile_size + feature, square[i]);
        sum += square[i];
      }
    }
    accumulate(sums + feature, sum);
  }
}

float dot(const float* a, const float* b, int count) {
  SimdFloat sum{};
  for (int point = 0; point < count; point += lane_count) sum += load(a + point) * load(b + point);
  return sum_lanes(sum);
}

}  // namespace

void Dense::forward(const float* parameters, const float* in, float* out, int count,
                    bool apply_relu) const {
  const float* biases = parameters + size() - output_count;
  const MatrixProduct product{.left = parameters,
                              .row_stride = 1,
                              .depth_stride = output_count,
                              .right = in,
                              .row_count = output_count,
                              .depth = input_count,
                              .column_count = count};
  product.for_each_register([=](int output, int point, SimdFloat sum) {
    sum += biases[output];
    store(out + output * tile_size + point, apply_relu ? relu(sum) : sum);
  });
}

void Dense::add_gradient(const float* in, const float* delta, float* gradient, int count) const {
  const std::ptrdiff_t stride = output_count;
  float* biases = gradient + size() - output_count;

  // This sum runs over the points, so the tile is transposed to put the outputs in the lanes.
  const int vectorized_count = output_count - output_count % lane_count;
  alignas(SimdFloat) std::array<float, tile_size * tile_size> transposed;
  for (int first = 0; first < vectorized_count; first += tile_size) {
    const int width = std::min<int>(tile_size, vectorized_count - first);
    transpose_and_sum(delta + first * tile_size, width, count, transposed.data(), biases + first);
    const MatrixProduct product{.left = in,
                                .row_stride = tile_size,
                                .depth_stride = 1,
                                .right = transposed.data(),
                                .row_count = input_count,
                                .depth = count,
                                .column_count = width};
    product.for_each_register([=](int input, int output, SimdFloat sum) {
      accumulate(gradient + input * stride + first + output, sum);
    });
  }

  for (int output = vectorized_count; output < output_count; ++output) {
    const float* derivative = delta + output * tile_size;
    for (int input = 0; input < input_count; ++input) {
      gradient[input * stride + output] += dot(in + input * tile_size, derivative, count);
    }
    SimdFloat sum{};
    for (int point = 0; point < count; point += lane_count) sum += load(derivative + point);
    biases[output] += sum_lanes(sum);
  }
}

void Dense::backward(const float* parameters, const float* delta, float* in, int count) const {
  const MatrixProduct product{.left = parameters,
                              .row_stride = output_count,
                              .depth_stride = 1,
                              .right = delta,
                              .row_count = input_count,
                              .depth = output_count,
                              .column_count = count};
  product.for_each_register([=](int input, int point, SimdFloat sum) {
    float* activation = in + input * tile_size + point;
    store(activation, load(activation) > 0 ? sum : SimdFloat{});
  });
}

}  // namespace layers
