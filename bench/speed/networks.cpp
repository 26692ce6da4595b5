// The examples' networks on one thread. Operations count only the products that the mathematics
// needs: no activation, no padding, and no gradient for a pixel that max pooling discards.
#include <format>
#include <numeric>

#include "layers/mlp.hpp"
#include "mapping/network.hpp"
#include "mnist/cost.hpp"
#include "mnist/network.hpp"
#include "speed.hpp"

namespace speed {
namespace {

// The operations of each layer for one input, in the forward pass.
constexpr double convolution_flops = 2.0 * 3 * 24 * 24 * 25;
constexpr double classifier_flops = 2.0 * (432 * 64 + 64 * 10);
constexpr double sine_flops = 2.0 * 2 * 256;
constexpr double decoder_flops = 2.0 * (256 + 64 + 64 + 1) * 64;

void time_digits_gradient(State& state, int batch_size, bool draws_new_batch) {
  static const mnist::Images images = make_random_images(60'000);
  std::vector<int> image_indices(images.size());
  std::ranges::iota(image_indices, 0);
  const mnist::Cost cost(images, image_indices, batch_size, 1);
  const Eigen::VectorXf x = mnist::make_initial_parameters(1);
  Eigen::VectorXf gradient(x.size());
  std::uint64_t key = 0;
  for ([[maybe_unused]] auto iteration : state) cost(x, gradient, draws_new_batch ? ++key : key);
  // The backward pass costs two forward passes in a dense layer, and a quarter in the convolution.
  report_rate(state, "flops", batch_size * (1.25 * convolution_flops + 3 * classifier_flops));
}

void time_digits_score(State& state) {
  const mnist::Images images = make_random_images(10'000);
  const Eigen::VectorXf x = mnist::make_initial_parameters(1);
  for ([[maybe_unused]] auto iteration : state) mnist::compute_accuracy(x, images);
  report_rate(state, "flops", images.size() * (convolution_flops + classifier_flops));
}

void time_mapping_gradient(State& state, int batch_size) {
  const auto [points, labels] = make_random_points(batch_size);
  const Eigen::VectorXf x = mapping::make_initial_parameters(1);
  Eigen::VectorXf gradient(x.size());
  for ([[maybe_unused]] auto iteration : state)
    mapping::compute_cross_entropy(x, gradient, points, labels);
  report_rate(state, "flops", batch_size * (2 * sine_flops + 3 * decoder_flops));
}

void time_mapping_score(State& state) {
  const auto [points, labels] = make_random_points(250'000);
  const Eigen::VectorXf x = mapping::make_initial_parameters(1);
  for ([[maybe_unused]] auto iteration : state) mapping::compute_cross_entropy(x, points, labels);
  report_rate(state, "flops", static_cast<double>(labels.size()) * (sine_flops + decoder_flops));
}

}  // namespace

mnist::Images make_random_images(int count) {
  daho::Random random(1);
  mnist::Images images{.mean = 128, .deviation = 74};
  images.pixels.resize(count * mnist::pixels_per_image);
  for (auto& pixel : images.pixels) pixel = random.below(256);
  for (int i = 0; i < count; ++i) images.labels.push_back(random.below(mnist::class_count));
  return images;
}

std::pair<Eigen::MatrixX2f, Eigen::VectorXf> make_random_points(int count) {
  daho::Random random(1);
  Eigen::MatrixX2f points(count, 2);
  for (auto column : points.colwise()) layers::fill_uniform(column, 1000, random);
  Eigen::VectorXf labels(count);
  for (float& label : labels) label = static_cast<float>(random.below(2));
  return {points, labels};
}

void register_network_benchmarks() {
  for (const int batch_size : {7, 64, 65, 100, 1000}) {
    register_benchmark([=](State& state) { time_digits_gradient(state, batch_size, true); },
                       std::format("digits/gradient/{}", batch_size));
  }
  register_benchmark([](State& state) { time_digits_gradient(state, 64, false); },
                     "digits/gradient_again/64");
  register_benchmark(time_digits_score, "digits/score");
  for (const int batch_size : {37, 1000, mapping_batch_size}) {
    register_benchmark([=](State& state) { time_mapping_gradient(state, batch_size); },
                       std::format("mapping/gradient/{}", batch_size));
  }
  register_benchmark(time_mapping_score, "mapping/score");
}

}  // namespace speed
