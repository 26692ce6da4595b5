#include "layers/mlp.hpp"

#include <cmath>
#include <format>
#include <stdexcept>

namespace layers {
namespace {

void check_size(const char* quantity, Eigen::Index size, Eigen::Index expected) {
  if (size != expected) {
    throw std::invalid_argument(
        std::format("the network got {} {}, expected {}", size, quantity, expected));
  }
}

}  // namespace

void fill_uniform(Vector values, double bound, daho::Random& random) {
  for (float& value : values) value = static_cast<float>(random.uniform(-bound, bound));
}

void fill_tile(Block features, const Inputs& points) {
  check_size("inputs", points.cols(), features.cols());
  features.topRows(points.rows()) = points;
  features.bottomRows(tile_size - points.rows()).setZero();
}

Mlp::Mlp(const std::vector<int>& widths) {
  if (widths.size() < 2 || *std::min_element(widths.begin(), widths.end()) < 1) {
    throw std::invalid_argument(
        std::format("widths is {}, expected two or more positive values", widths));
  }
  Eigen::Index column = 0;
  for (std::size_t i = 0; i + 1 < widths.size(); ++i) {
    const Dense dense{.input_count = widths[i], .output_count = widths[i + 1]};
    layers_.push_back({dense, size_, column, column + dense.input_count});
    size_ += dense.size();
    column += dense.input_count;
  }
}

void Mlp::initialize(Vector parameters, daho::Random& random) const {
  check_size("parameters", parameters.size(), size_);
  for (const Layer& layer : layers_) {
    fill_uniform(parameters.segment(layer.offset, layer.dense.size()),
                 1 / std::sqrt(layer.dense.input_count), random);
  }
}

void Mlp::predict(const Parameters& parameters, const Inputs& inputs, Block outputs) const {
  check_size("rows for its outputs", outputs.rows(), inputs.rows());
  check_size("columns for its outputs", outputs.cols(), layers_.back().dense.output_count);
  for_each_tile(inputs.rows(), [&](int first, int count) {
    fill_tile(get_input_tile(), inputs.middleRows(first, count));
    outputs.middleRows(first, count) = forward(parameters, count);
  });
}

Block Mlp::get_input_tile() const {
  return get_activations().leftCols(layers_.front().dense.input_count);
}

Block Mlp::forward(const Parameters& parameters, int count) const {
  check_size("parameters", parameters.size(), size_);
  Tile& values = get_activations();
  const Layer& last = layers_.back();
  for (const Layer& layer : layers_) {
    layer.dense.forward(parameters.data() + layer.offset, values.col(layer.input_column).data(),
                        values.col(layer.output_column).data(), count, &layer != &last);
  }
  // The caller writes no derivatives for the padding, and these must be zero.
  values.block(count, last.output_column, tile_size - count, last.dense.output_count).setZero();
  return values.block(0, last.output_column, count, last.dense.output_count);
}

void Mlp::backward(const Parameters& parameters, Vector gradient, int count,
                   bool propagate_to_inputs) const {
  check_size("entries for its gradient", gradient.size(), size_);
  Tile& values = get_activations();
  for (auto layer = layers_.rbegin(); layer != layers_.rend(); ++layer) {
    float* in = values.col(layer->input_column).data();
    const float* delta = values.col(layer->output_column).data();
    layer->dense.add_gradient(in, delta, gradient.data() + layer->offset, count);
    if (propagate_to_inputs || layer->input_column > 0) {
      layer->dense.backward(parameters.data() + layer->offset, delta, in, count);
    }
  }
}

Tile& Mlp::get_activations() const {
  thread_local Tile values;
  const Eigen::Index columns = layers_.back().output_column + layers_.back().dense.output_count;
  if (values.cols() < columns) values.setZero(tile_size, columns);
  return values;
}

}  // namespace layers
