#pragma once

#include <array>
#include <span>

#include "layers/simd.hpp"
#include "mnist/images.hpp"

namespace mnist {

/// The standardized pixels of `layers::lane_count` images, one image in each lane.
using ImageGroup = std::array<layers::SimdFloat, pixels_per_image>;

/// Fills `group` with the first images of `indices`. Unused lanes repeat the last.
void gather_images(const Images& images, std::span<const int> indices, ImageGroup& group);

/// Three 5 x 5 convolutions, a ReLU and a 2 x 2 max-pool, fused, on one `ImageGroup`.
/// Its parameters are each channel's weights in row-major order, and then the biases.
class Convolution {
 public:
  static constexpr int channel_count = 3;
  static constexpr int kernel_side = 5;                                   ///< a filter's side
  static constexpr int tap_count = kernel_side * kernel_side;             ///< a filter's weights
  static constexpr int pooled_side = (image_side - kernel_side + 1) / 2;  ///< a channel's side
  static constexpr int cell_count = pooled_side * pooled_side;            ///< a channel's features
  static constexpr int feature_count = channel_count * cell_count;  ///< in channel-major order
  static constexpr int parameter_count = channel_count * (tap_count + 1);

  /// Writes one register of each feature of a tile, and stores the max-pool's argmax.
  void forward(const float* parameters, const ImageGroup& group, float* out);

  /// Adds to `gradient`, given the derivatives for the last `forward`'s features before the ReLU.
  void add_gradient(const ImageGroup& group, const float* delta, float* gradient) const;

 private:
  // Two bits a channel: whether the argmax is in the right column, and in the lower row.
  std::array<layers::SimdInt, cell_count> argmax_{};
};

}  // namespace mnist
