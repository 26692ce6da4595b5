#include "suite/tape.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace suite {
namespace {

using Eigen::ArrayXXf;
using Eigen::MatrixXf;
using RowArray = Eigen::Array<float, 1, Eigen::Dynamic>;

constexpr float normalization_epsilon = 1e-5F;  // PyTorch's.
constexpr float min_log_probability = -30;      // Keeps probabilities above the denormal numbers.

// Gives each column of `values` mean 0 and variance 1. Returns the inverse deviations.
RowArray standardize_columns(ArrayXXf& values) {
  values.rowwise() -= values.colwise().mean().eval();
  RowArray factors = (values.square().colwise().mean() + normalization_epsilon).rsqrt();
  values.rowwise() *= factors;
  return factors;
}

// The derivative for the input of `standardize_columns`, from that for its `outputs`.
ArrayXXf propagate_standardization(const ArrayXXf& outputs, const RowArray& factors,
                                   ArrayXXf derivative) {
  const RowArray projections = (derivative * outputs).colwise().mean();
  derivative.rowwise() -= derivative.colwise().mean().eval();
  return (derivative - outputs.rowwise() * projections).rowwise() * factors;
}

}  // namespace

Node& Tape::add_input(MatrixXf value) {
  return operations_.emplace_back(Node{std::move(value), {}}, nullptr).first;
}

Node& Tape::apply_dense(const Layer& layer, Node& input) {
  MatrixXf value = get_values(layer.weights) * input.value;
  value.colwise() += get_values(layer.biases).col(0);
  return add_node(std::move(value), [this, layer, &input](Node& output) {
    get_gradient(layer.weights).noalias() += output.derivative * input.value.transpose();
    get_gradient(layer.biases) += output.derivative.rowwise().sum();
    if (input.derivative.size() == 0) return;
    input.derivative.noalias() += get_values(layer.weights).transpose() * output.derivative;
  });
}

Node& Tape::apply_relu(Node& input) {
  return add_node(input.value.cwiseMax(0), [&input](Node& output) {
    input.derivative.array() +=
        output.derivative.array() * (output.value.array() > 0).cast<float>();
  });
}

Node& Tape::apply_tanh(Node& input) {
  return add_node(input.value.array().tanh(), [&input](Node& output) {
    input.derivative.array() += output.derivative.array() * (1 - output.value.array().square());
  });
}

Node& Tape::add(Node& left, Node& right) {
  return add_node(left.value + right.value, [&left, &right](Node& output) {
    left.derivative += output.derivative;
    right.derivative += output.derivative;
  });
}

Node& Tape::look_up(const Block& table, std::vector<Lookup> lookups, int row_count,
                    int column_count) {
  MatrixXf value = MatrixXf::Zero(row_count, column_count);
  for (const auto& [index, column, weight, first_row] : lookups) {
    value.col(column).segment(first_row, table.row_count) += weight * get_values(table).col(index);
  }
  return add_node(std::move(value), [this, table, lookups = std::move(lookups)](Node& output) {
    for (const auto& [index, column, weight, first_row] : lookups) {
      get_gradient(table).col(index) +=
          weight * output.derivative.col(column).segment(first_row, table.row_count);
    }
  });
}

Node& Tape::apply_group_norm(const Layer& layer, Node& input, int group_size) {
  const Eigen::Index group_count = input.value.size() / group_size;
  ArrayXXf groups = ArrayXXf::Map(input.value.data(), group_size, group_count);
  const RowArray factors = standardize_columns(groups);
  const auto propagate = [&input, groups, factors](Node& output) {
    ArrayXXf::Map(input.derivative.data(), groups.rows(), groups.cols()) +=
        propagate_standardization(
            groups, factors, ArrayXXf::Map(output.derivative.data(), groups.rows(), groups.cols()));
  };
  return apply_gains(
      layer,
      add_node(MatrixXf::Map(groups.data(), input.value.rows(), input.value.cols()), propagate));
}

Node& Tape::apply_batch_norm(const Layer& layer, Node& input) {
  ArrayXXf features = input.value.transpose();
  const RowArray factors = standardize_columns(features);
  const auto propagate = [&input, features, factors](Node& output) {
    input.derivative.array() +=
        propagate_standardization(features, factors, output.derivative.transpose()).transpose();
  };
  return apply_gains(layer, add_node(features.transpose(), propagate));
}

Node& Tape::apply_attention(Node& input, int length) {
  const Eigen::Index width = input.value.rows() / 3;
  const float scale = 1 / std::sqrt(static_cast<float>(width));
  MatrixXf value(width, input.value.cols());
  MatrixXf weights(length, input.value.cols());  // A row for each key, a column for each query.
  for (Eigen::Index first = 0; first < value.cols(); first += length) {
    const auto sequence = input.value.middleCols(first, length);
    MatrixXf p = scale * sequence.middleRows(width, width).transpose() * sequence.topRows(width);
    for (int query = 0; query < length; ++query) {
      auto column = p.col(query).array();
      column = (column - column.head(query + 1).maxCoeff()).max(min_log_probability).min(0).exp();
      column.tail(length - query - 1) = 0;
      column /= column.sum();
    }
    value.middleCols(first, length).noalias() = sequence.bottomRows(width) * p;
    weights.middleCols(first, length) = p;
  }
  return add_node(std::move(value), [=, &input](Node& output) {
    for (Eigen::Index first = 0; first < weights.cols(); first += length) {
      const auto sequence = input.value.middleCols(first, length);
      const auto p = weights.middleCols(first, length);
      const auto output_derivative = output.derivative.middleCols(first, length);
      auto derivative = input.derivative.middleCols(first, length);
      derivative.bottomRows(width).noalias() += output_derivative * p.transpose();
      MatrixXf scores = sequence.bottomRows(width).transpose() * output_derivative;
      scores.rowwise() -= scores.cwiseProduct(p).colwise().sum().eval();
      scores = scale * scores.cwiseProduct(p);
      derivative.topRows(width).noalias() += sequence.middleRows(width, width) * scores;
      derivative.middleRows(width, width).noalias() += sequence.topRows(width) * scores.transpose();
    }
  });
}

double Tape::finish(Node& outputs, const Loss& loss) {
  const auto column_count = static_cast<int>(outputs.value.cols());
  outputs.derivative = outputs.value;
  double sum = 0;
  for (int column = 0; column < column_count; ++column) {
    sum += loss(outputs.derivative.col(column), column);
  }
  outputs.derivative /= static_cast<float>(column_count);
  for (auto& [node, propagate] : std::views::reverse(operations_)) {
    if (gradient_ != nullptr && propagate) propagate(node);
  }
  return sum / column_count;
}

Node& Tape::add_node(MatrixXf value, std::function<void(Node&)> propagate) {
  Node& node = operations_.emplace_back(Node{std::move(value), {}}, std::move(propagate)).first;
  if (gradient_ != nullptr) node.derivative.setZero(node.value.rows(), node.value.cols());
  return node;
}

Node& Tape::apply_gains(const Layer& layer, Node& input) {
  MatrixXf value = get_values(layer.weights).col(0).asDiagonal() * input.value;
  value.colwise() += get_values(layer.biases).col(0);
  return add_node(std::move(value), [this, layer, &input](Node& output) {
    get_gradient(layer.weights) += output.derivative.cwiseProduct(input.value).rowwise().sum();
    get_gradient(layer.biases) += output.derivative.rowwise().sum();
    input.derivative += get_values(layer.weights).col(0).asDiagonal() * output.derivative;
  });
}

Eigen::Map<const MatrixXf> Tape::get_values(const Block& block) const {
  return {x_->data() + block.offset, block.row_count, block.column_count};
}

Eigen::Map<MatrixXf> Tape::get_gradient(const Block& block) const {
  return {gradient_->data() + block.offset, block.row_count, block.column_count};
}

double apply_cross_entropy(Eigen::Ref<Eigen::VectorXf> logits, int label) {
  logits.array() -= logits.maxCoeff();
  const float label_logit = logits[label];
  logits = logits.array().max(min_log_probability).exp();
  const float sum = logits.sum();
  logits /= sum;
  logits[label] -= 1;
  return std::log(sum) - label_logit;
}

double apply_logistic_loss(Eigen::Ref<Eigen::VectorXf> logit, double label) {
  const double z = logit[0];
  const double odds = std::exp(std::max<double>(-std::abs(z), min_log_probability));
  logit[0] = static_cast<float>((z < 0 ? odds : 1) / (1 + odds) - label);
  return std::max(z, 0.0) - label * z + std::log1p(odds);
}

double apply_squared_error(Eigen::Ref<Eigen::VectorXf> outputs,
                           const Eigen::Ref<const Eigen::VectorXf>& target) {
  outputs -= target;
  return outputs.squaredNorm() / 2;
}

}  // namespace suite
