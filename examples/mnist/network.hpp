#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <span>
#include <vector>

#include "mnist/convolution.hpp"
#include "mnist/images.hpp"

namespace mnist {

/// Images in the order in which the network reads them.
struct Batch {
  std::vector<ImageGroup> groups{};
  std::vector<std::uint8_t> labels{};

  /// Replaces the contents by the images at `indices`, reusing the memory.
  void assign(const Images& images, std::span<const int> indices);
};

/// The network of DiNNO's digits experiment (Yu, Vincent and Schwager, 2022), before training:
/// the Convolution, dense 432 to 64, a ReLU and dense 64 to 10. It has 28,440 parameters.
Eigen::VectorXf make_initial_parameters(std::uint64_t key);

/// Returns the batch's mean cross-entropy, and overwrites `gradient`, which must have the size of
/// `x`.
float compute_cross_entropy(const Eigen::VectorXf& x, Eigen::VectorXf& gradient,
                            const Batch& batch);

/// The fraction of `images` whose label has the network's largest output.
double compute_accuracy(const Eigen::VectorXf& x, const Images& images);

}  // namespace mnist
