#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <daho/core/random.hpp>
#include <vector>

#include "layers/dense.hpp"
#include "layers/simd.hpp"

namespace layers {

using Parameters = Eigen::Ref<const Eigen::VectorXf>;  ///< a network's parameters, or a slice
using Vector = Eigen::Ref<Eigen::VectorXf>;            ///< the same, mutable
using Inputs = Eigen::Ref<const Eigen::MatrixXf>;      ///< a row for each point
using Block = Eigen::Ref<Eigen::MatrixXf>;             ///< the same, mutable
using Tile = Eigen::Matrix<float, tile_size, Eigen::Dynamic>;  ///< a column for each feature

/// Loss functions flush a probability below exp(-20) to zero. It is below float's epsilon, and
/// could otherwise underflow to a denormal number, which many processors multiply 100 times slower.
inline constexpr float min_log_probability = -20;

/// Fills `values` uniformly in [-bound, bound].
void fill_uniform(Vector values, double bound, daho::Random& random);

/// Calls `visit(first, count)` for each tile of a batch of `points`.
template <class Visitor>
void for_each_tile(Eigen::Index points, Visitor visit) {
  for (Eigen::Index first = 0; first < points; first += tile_size) {
    visit(static_cast<int>(first), static_cast<int>(std::min(tile_size, points - first)));
  }
}

/// Copies points into the first rows of a tile's features, and clears the other rows.
void fill_tile(Block features, const Inputs& points);

/// A multi-layer perceptron: dense layers with a ReLU between each two, and a linear output.
/// It holds only the shape, so any number of robots and threads can share one.
class Mlp {
 public:
  /// `widths` runs from the number of inputs to the number of outputs.
  explicit Mlp(const std::vector<int>& widths);

  /// The number of parameters.
  [[nodiscard]] Eigen::Index size() const { return size_; }

  /// Draws each layer's weights and biases uniformly within 1 / sqrt(its inputs).
  void initialize(Vector parameters, daho::Random& random) const;

  /// Computes a row of `outputs` for each row of `inputs`.
  void predict(const Parameters& parameters, const Inputs& inputs, Block outputs) const;

  /// Returns a loss and overwrites `gradient` with its gradient. `loss_function(first, outputs)`
  /// gets the outputs of some points, from row `first` on. It returns their part of the loss and
  /// replaces each output by the loss's derivative for it. It must not run a network itself.
  template <class LossFunction>
  double differentiate(const Parameters& parameters, Vector gradient, const Inputs& inputs,
                       LossFunction loss_function) const {
    gradient.setZero();
    double loss = 0;
    for_each_tile(inputs.rows(), [&](int first, int count) {
      fill_tile(get_input_tile(), inputs.middleRows(first, count));
      loss += loss_function(first, forward(parameters, count));
      backward(parameters, gradient, count, false);
    });
    return loss;
  }

  /// \name One tile at a time, for networks that put layers of their own in front
  /// The activations are in scratch memory that the networks of one thread share.
  /// \{

  /// The input buffer of `forward`. See Dense for the rows past the last point.
  [[nodiscard]] Block get_input_tile() const;

  /// Returns the outputs for the first `count` points, for the caller to replace by derivatives.
  [[nodiscard]] Block forward(const Parameters& parameters, int count) const;

  /// Adds the tile's contribution to `gradient`. With `propagate_to_inputs`, the inputs are a
  /// ReLU's output, and are replaced by the loss's derivative for that ReLU's input.
  void backward(const Parameters& parameters, Vector gradient, int count,
                bool propagate_to_inputs) const;

  /// \}

 private:
  struct Layer {
    Dense dense;
    Eigen::Index offset;        // of its parameters
    Eigen::Index input_column;  // its first column of activations
    Eigen::Index output_column;
  };

  [[nodiscard]] Tile& get_activations() const;

  std::vector<Layer> layers_;
  Eigen::Index size_ = 0;
};

}  // namespace layers
