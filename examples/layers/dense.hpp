#pragma once

#include <cstddef>

namespace layers {

/// A fully connected layer on a tile of `count` points. Its parameters are the weights, contiguous
/// for each input, and then the biases.
///
/// The kernels work on whole registers: past `count`, up to the next multiple of `lane_count`,
/// activations must be finite and derivatives zero. Each kernel preserves this invariant.
struct Dense {
  int input_count;
  int output_count;

  /// The number of parameters.
  [[nodiscard]] constexpr std::ptrdiff_t size() const {
    return (std::ptrdiff_t{input_count} + 1) * output_count;
  }

  /// Computes the outputs, through a ReLU if `apply_relu` is set.
  void forward(const float* parameters, const float* in, float* out, int count,
               bool apply_relu) const;

  /// Adds the tile's contribution to `gradient`, given the loss's derivative `delta` for each
  /// output.
  void add_gradient(const float* in, const float* delta, float* gradient, int count) const;

  /// Replaces `in`, a ReLU's output, by the loss's derivative for that ReLU's input.
  void backward(const float* parameters, const float* delta, float* in, int count) const;
};

}  // namespace layers
