#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <vector>

#include "mnist/images.hpp"

namespace mnist {

/// One robot's cost: the mean cross-entropy of a batch, drawn with replacement from its images.
class Cost {
 public:
  /// `image_indices` selects at least one of `images`, which must outlive the cost.
  Cost(const Images& images, std::vector<int> image_indices, int batch_size, double weight);

  /// A batch is identified by its key; its images are gathered when it is first evaluated.
  [[nodiscard]] static std::uint64_t sample(std::uint64_t key) { return key; }

  /// Returns the batch's loss and overwrites `gradient`.
  float operator()(const Eigen::VectorXf& x, Eigen::VectorXf& gradient, std::uint64_t key) const;

  /// The robot's weight in the team's sum.
  [[nodiscard]] double weight() const { return weight_; }

 private:
  const Images* images_;
  std::vector<int> image_indices_;
  int batch_size_;
  double weight_;
  std::uint64_t id_;  // identifies this cost in the batch cache; an address could be reused
};

}  // namespace mnist
