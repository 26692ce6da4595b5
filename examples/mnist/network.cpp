#include "mnist/network.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <daho/core/random.hpp>
#include <numeric>

#include "layers/mlp.hpp"

namespace mnist {
namespace {

using layers::lane_count;
using layers::tile_size;

// A value for each image of a tile, on the stack.
using Column = Eigen::Array<float, Eigen::Dynamic, 1, Eigen::ColMajor, tile_size>;

const layers::Mlp& get_classifier() {
  constexpr int hidden_width = 64;
  static const layers::Mlp mlp({Convolution::feature_count, hidden_width, class_count});
  return mlp;
}

auto get_classifier_segment(auto& x) { return x.tail(x.size() - Convolution::parameter_count); }

std::array<Convolution, tile_size / lane_count>& get_convolutions() {
  thread_local std::array<Convolution, tile_size / lane_count> convolutions;
  return convolutions;
}

layers::Block forward(const Eigen::VectorXf& x, const ImageGroup* groups, int count) {
  float* features = get_classifier().get_input_tile().data();
  for (int image = 0; image < count; image += lane_count) {
    get_convolutions()[image / lane_count].forward(x.data(), groups[image / lane_count],
                                                   features + image);
  }
  return get_classifier().forward(get_classifier_segment(x), count);
}

void backward(const Eigen::VectorXf& x, const ImageGroup* groups, int count,
              Eigen::VectorXf& gradient) {
  get_classifier().backward(get_classifier_segment(x), get_classifier_segment(gradient), count,
                            true);
  const float* delta = get_classifier().get_input_tile().data();
  for (int image = 0; image < count; image += lane_count) {
    get_convolutions()[image / lane_count].add_gradient(groups[image / lane_count], delta + image,
                                                        gradient.data());
  }
}

// Returns `scale` times the summed cross-entropy, and replaces the logits by its derivatives.
float apply_softmax_loss(layers::Block logits, const std::uint8_t* labels, float scale) {
  auto values = logits.array();
  const Column largest = values.rowwise().maxCoeff();
  values.colwise() -= largest;
  float loss = 0;
  for (int image = 0; image < values.rows(); ++image) loss -= values(image, labels[image]);

  constexpr float min_log_probability = layers::min_log_probability;
  for (auto column : values.colwise()) {
    const Column exponentials = column.max(min_log_probability).exp();
    column = (column < min_log_probability).select(0, exponentials);
  }
  const Column total = values.rowwise().sum();
  const Column factor = scale / total;
  values.colwise() *= factor;
  for (int image = 0; image < values.rows(); ++image) values(image, labels[image]) -= scale;
  return scale * (loss + total.log().sum());
}

}  // namespace

void Batch::assign(const Images& images, std::span<const int> indices) {
  labels.resize(indices.size());
  std::transform(indices.begin(), indices.end(), labels.begin(),
                 [&](int index) { return images.labels[index]; });
  groups.resize((indices.size() + lane_count - 1) / lane_count);
  for (std::size_t i = 0; i < groups.size(); ++i) {
    gather_images(images, indices.subspan(i * lane_count), groups[i]);
  }
}

Eigen::VectorXf make_initial_parameters(std::uint64_t key) {
  daho::Random random(key);
  Eigen::VectorXf x(Convolution::parameter_count + get_classifier().size());
  layers::fill_uniform(x.head(Convolution::parameter_count), 1.0 / Convolution::kernel_side,
                       random);
  get_classifier().initialize(get_classifier_segment(x), random);
  return x;
}

float compute_cross_entropy(const Eigen::VectorXf& x, Eigen::VectorXf& gradient,
                            const Batch& batch) {
  const float scale = 1 / static_cast<float>(batch.labels.size());
  gradient.setZero();
  double loss = 0;
  layers::for_each_tile(std::ssize(batch.labels), [&](int first, int count) {
    const ImageGroup* groups = &batch.groups[first / lane_count];
    loss += apply_softmax_loss(forward(x, groups, count), &batch.labels[first], scale);
    backward(x, groups, count, gradient);
  });
  return static_cast<float>(loss);
}

double compute_accuracy(const Eigen::VectorXf& x, const Images& images) {
  Batch batch;
  std::vector<int> indices;
  int correct_count = 0;
  layers::for_each_tile(images.size(), [&](int first, int count) {
    indices.resize(count);
    std::ranges::iota(indices, first);
    batch.assign(images, indices);
    const layers::Block logits = forward(x, batch.groups.data(), count);
    for (int image = 0; image < count; ++image) {
      int prediction = 0;
      logits.row(image).maxCoeff(&prediction);
      correct_count += static_cast<int>(prediction == batch.labels[image]);
    }
  });
  return static_cast<double>(correct_count) / images.size();
}

}  // namespace mnist
