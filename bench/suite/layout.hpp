#pragma once

#include <Eigen/Core>
#include <cmath>
#include <cstdint>
#include <daho/core/random.hpp>
#include <vector>

namespace suite {

/// A column-major matrix inside the parameter vector.
struct Block {
  Eigen::Index offset = 0;
  int row_count = 0;
  int column_count = 0;

  [[nodiscard]] Eigen::Index size() const { return Eigen::Index{row_count} * column_count; }
};

/// The parameters of a dense layer, or the gains and biases of a normalization.
struct Layer {
  Block weights;
  Block biases;
};

/// Allocates a model's blocks, and draws their initial values as PyTorch does.
class Layout {
 public:
  explicit Layout(std::uint64_t key) : random_(key) {}

  /// A block whose entries start uniform within `bound` of `mean`.
  Block add_block(int row_count, int column_count, double bound, double mean = 0) {
    const Block block{std::ssize(start_), row_count, column_count};
    for (Eigen::Index k = 0; k < block.size(); ++k) {
      start_.push_back(static_cast<float>(mean + random_.uniform(-bound, bound)));
    }
    blocks_.push_back(block);
    return block;
  }

  /// A dense layer. With a `gain` of 0 it starts at zero.
  Layer add_dense(int input_count, int output_count, double gain = 1) {
    const double bound = gain / std::sqrt(input_count);
    return {add_block(output_count, input_count, bound), add_block(output_count, 1, bound)};
  }

  Layer add_normalization(int width) { return {add_block(width, 1, 0, 1), add_block(width, 1, 0)}; }

  [[nodiscard]] Eigen::VectorXf get_start() const {
    return Eigen::VectorXf::Map(start_.data(), std::ssize(start_));
  }
  [[nodiscard]] const std::vector<Block>& get_blocks() const { return blocks_; }

 private:
  daho::Random random_;
  std::vector<float> start_;
  std::vector<Block> blocks_;
};

}  // namespace suite
