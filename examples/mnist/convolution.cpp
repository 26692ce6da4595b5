#include "mnist/convolution.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace mnist {
namespace {

using layers::lane_count;
using layers::SimdFloat;
using layers::SimdInt;
using layers::tile_size;

// The index of the top left pixel of a pooled cell's receptive field.
constexpr int get_first_pixel(int cell) {
  return 2 * (cell / Convolution::pooled_side * image_side + cell % Convolution::pooled_side);
}

constexpr int get_right_bit(int channel) { return 1 << (2 * channel); }
constexpr int get_lower_bit(int channel) { return 2 << (2 * channel); }

}  // namespace

void gather_images(const Images& images, std::span<const int> indices, ImageGroup& group) {
  static_assert(std::endian::native == std::endian::little);
  std::array<const std::uint8_t*, lane_count> sources{};
  for (std::size_t lane = 0; lane < lane_count; ++lane) {
    sources[lane] =
        images.pixels.data() + indices[std::min(lane, indices.size() - 1)] * pixels_per_image;
  }
  const float scale = 1 / images.deviation;
  const float offset = -images.mean * scale;

  // Each 32-bit lane holds four pixels during the transposition.
  constexpr std::ptrdiff_t chunk_size = sizeof(SimdFloat);
  for (std::ptrdiff_t next = 0; next < pixels_per_image; next += chunk_size) {
    const std::ptrdiff_t first = std::min(next, pixels_per_image - chunk_size);
    layers::SimdMatrix words;
#pragma GCC unroll 16
    for (int lane = 0; lane < lane_count; ++lane) words[lane] = layers::load(sources[lane] + first);
    layers::transpose(words);
    SimdFloat* pixel = &group[first];
#pragma GCC unroll 16
    for (const SimdFloat word : words) {
#pragma GCC unroll 4
      for (int shift = 0; shift < 32; shift += 8) {
        const SimdInt value = (std::bit_cast<SimdInt>(word) >> shift) & 0xff;
        *pixel++ = __builtin_convertvector(value, SimdFloat) * scale + offset;
      }
    }
  }
}

void Convolution::forward(const float* parameters, const ImageGroup& group, float* out) {
  for (int cell = 0; cell < cell_count; ++cell) {
    std::array<std::array<SimdFloat, 4>, channel_count> sums{};
    for (int y = 0; y < kernel_side; ++y) {
      const SimdFloat* row = &group[get_first_pixel(cell) + y * image_side];
#pragma GCC unroll 5
      for (int x = 0; x < kernel_side; ++x) {
#pragma GCC unroll 4
        for (int pool_index = 0; pool_index < 4; ++pool_index) {
          const SimdFloat pixel = row[x + pool_index / 2 * image_side + pool_index % 2];
#pragma GCC unroll 3
          for (int c = 0; c < channel_count; ++c) {
            sums[c][pool_index] += parameters[c * tap_count + y * kernel_side + x] * pixel;
          }
        }
      }
    }
    SimdInt argmax{};
#pragma GCC unroll 3
    for (int c = 0; c < channel_count; ++c) {
      const SimdInt upper_right = sums[c][1] > sums[c][0];
      const SimdInt lower_right = sums[c][3] > sums[c][2];
      const SimdFloat upper = upper_right ? sums[c][1] : sums[c][0];
      const SimdFloat lower = lower_right ? sums[c][3] : sums[c][2];
      argmax |= lower > upper ? (lower_right & get_right_bit(c)) | get_lower_bit(c)
                              : upper_right & get_right_bit(c);
      const SimdFloat maximum =
          (lower > upper ? lower : upper) + parameters[channel_count * tap_count + c];
      layers::store(out + (c * cell_count + cell) * tile_size, layers::relu(maximum));
    }
    argmax_[cell] = argmax;
  }
}

// Selecting each lane's argmax patch takes fewer operations than multiplying all four by
// derivatives of which three are zero.
void Convolution::add_gradient(const ImageGroup& group, const float* delta, float* gradient) const {
  for (int c = 0; c < channel_count; ++c) {
    std::array<SimdFloat, tap_count> sums{};
    SimdFloat bias{};
    for (int cell = 0; cell < cell_count; ++cell) {
      const SimdFloat derivative = layers::load(delta + (c * cell_count + cell) * tile_size);
      const SimdInt right = (argmax_[cell] & get_right_bit(c)) != 0;
      const SimdInt lower = (argmax_[cell] & get_lower_bit(c)) != 0;
      const SimdFloat* patch = &group[get_first_pixel(cell)];
      bias += derivative;
#pragma GCC unroll 5
      for (int x = 0; x < kernel_side; ++x) {
        const auto pixel = [&](int y) {
          const SimdFloat on_left = patch[y * image_side + x];
          const SimdFloat on_right = patch[y * image_side + x + 1];
          return right ? on_right : on_left;
        };
        SimdFloat above = pixel(0);
#pragma GCC unroll 5
        for (int y = 0; y < kernel_side; ++y) {
          const SimdFloat below = pixel(y + 1);
          sums[y * kernel_side + x] += derivative * (lower ? below : above);
          above = below;
        }
      }
    }
#pragma GCC unroll 25
    for (int tap = 0; tap < tap_count; ++tap) {
      gradient[c * tap_count + tap] += layers::sum_lanes(sums[tap]);
    }
    gradient[channel_count * tap_count + c] += layers::sum_lanes(bias);
  }
}

}  // namespace mnist
