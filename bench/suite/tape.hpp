#pragma once

#include <Eigen/Core>
#include <deque>
#include <functional>
#include <utility>
#include <vector>

#include "suite/layout.hpp"

namespace suite {

/// A matrix with a column for each example, and the loss's derivative for it.
struct Node {
  Eigen::MatrixXf value;
  Eigen::MatrixXf derivative;  ///< Empty for an input, and when no gradient is needed.
};

/// Adds `weight` times a table's column `index` to the result's `column`, from `first_row` on.
struct Lookup {
  int index = 0;
  int column = 0;
  float weight = 1;
  int first_row = 0;
};

/// Reverse-mode differentiation of one evaluation. The suite needs no LibTorch, whose overhead for
/// each operation would exceed the work of models this small.
class Tape {
 public:
  /// The value and the derivative of one example's loss, from its outputs and its column. It
  /// returns the value, and replaces the outputs by the derivative.
  using Loss = std::function<double(Eigen::Ref<Eigen::VectorXf> outputs, int column)>;

  /// Evaluates at `x`. `gradient` is null, or has the size of `x` and is added to.
  Tape(const Eigen::VectorXf& x, Eigen::VectorXf* gradient) : x_(&x), gradient_(gradient) {}

  Node& add_input(Eigen::MatrixXf value);
  Node& apply_dense(const Layer& layer, Node& input);
  Node& apply_relu(Node& input);
  Node& apply_tanh(Node& input);
  Node& add(Node& left, Node& right);
  Node& look_up(const Block& table, std::vector<Lookup> lookups, int row_count, int column_count);

  /// Normalizes each `group_size` rows of each column, and then applies `layer` by row.
  Node& apply_group_norm(const Layer& layer, Node& input, int group_size);

  /// The same for each row, with the statistics of this batch.
  Node& apply_batch_norm(const Layer& layer, Node& input);

  /// Causal self-attention in each `length` columns. The rows are the queries, keys and values.
  Node& apply_attention(Node& input, int length);

  /// Returns the mean of `loss` over the columns of `outputs`, and computes its gradient.
  double finish(Node& outputs, const Loss& loss);

 private:
  Node& add_node(Eigen::MatrixXf value, std::function<void(Node&)> propagate);
  Node& apply_gains(const Layer& layer, Node& input);
  [[nodiscard]] Eigen::Map<const Eigen::MatrixXf> get_values(const Block& block) const;
  [[nodiscard]] Eigen::Map<Eigen::MatrixXf> get_gradient(const Block& block) const;

  const Eigen::VectorXf* x_;
  Eigen::VectorXf* gradient_;
  std::deque<std::pair<Node, std::function<void(Node&)>>> operations_;
};

/// The cross-entropy of softmax(`logits`) for `label`, in the form of a `Tape::Loss`.
double apply_cross_entropy(Eigen::Ref<Eigen::VectorXf> logits, int label);

/// The same for one logit and a `label` of 0 or 1.
double apply_logistic_loss(Eigen::Ref<Eigen::VectorXf> logit, double label);

/// Half the squared distance to `target`, likewise.
double apply_squared_error(Eigen::Ref<Eigen::VectorXf> outputs,
                           const Eigen::Ref<const Eigen::VectorXf>& target);

}  // namespace suite
