#include "mapping/network.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <daho/core/random.hpp>
#include <numbers>

#include "layers/mlp.hpp"

namespace mapping {
namespace {

using layers::lane_count;
using layers::SimdFloat;
using layers::tile_size;

constexpr layers::Dense encoder{.input_count = 2, .output_count = 256};
constexpr float frequency = 0.05F;  // of the sine features, in radians for each published pixel
constexpr int hidden_width = 64;

// A value for each point of a tile, on the stack.
using Column = Eigen::Array<float, Eigen::Dynamic, 1, Eigen::ColMajor, tile_size>;

struct Scratch {
  layers::Tile points{tile_size, encoder.input_count};
  layers::Tile derivatives{tile_size,
                           encoder.output_count};  // each sine's derivative for its phase
};

Scratch& get_scratch() {
  thread_local Scratch scratch;
  return scratch;
}

const layers::Mlp& get_decoder() {
  static const layers::Mlp mlp({encoder.output_count, hidden_width, hidden_width, hidden_width, 1});
  return mlp;
}

auto get_decoder_segment(auto& x) { return x.tail(x.size() - encoder.size()); }

// Sine and cosine, accurate to about 1e-6 for angles up to 1e4. Sharing the reduction to [-pi/2,
// pi/2] makes this several times faster than two library calls.
std::array<SimdFloat, 2> compute_sincos(SimdFloat angle) {
  constexpr float rounding_offset = 0x1.8p23F;  // adding it rounds, and the last bit is the parity
  constexpr float pi_high = 3.140625F;          // few bits, so that its multiples are exact
  constexpr auto pi_low = static_cast<float>(std::numbers::pi - pi_high);
  const SimdFloat shifted = angle * std::numbers::inv_pi_v<float> + rounding_offset;
  const SimdFloat half_turns = shifted - rounding_offset;
  const SimdFloat r = angle - half_turns * pi_high - half_turns * pi_low;
  const SimdFloat s = r * r;

  // Taylor series.
  const SimdFloat sine =
      r + r * s *
              (-1.F / 6 +
               s * (1.F / 120 + s * (-1.F / 5040 + s * (1.F / 362880 + s * (-1.F / 39916800)))));
  const SimdFloat cosine =
      1 +
      s * (-1.F / 2 + s * (1.F / 24 + s * (-1.F / 720 + s * (1.F / 40320 + s * (-1.F / 3628800)))));
  const layers::SimdInt is_odd = (std::bit_cast<layers::SimdInt>(shifted) & 1) != 0;
  return {is_odd ? -sine : sine, is_odd ? -cosine : cosine};
}

// Calls `visit(offset)` for each register of the sine features of `count` points.
template <class Visit>
void for_each_sine(int count, Visit visit) {
  for (int point = 0; point < count; point += lane_count) {
    for (int feature = 0; feature < encoder.output_count; ++feature) {
      visit(feature * tile_size + point);
    }
  }
}

// Returns the logits of one tile of points.
template <bool StoreDerivatives>
layers::Block forward(const Eigen::VectorXf& x, const Positions& points) {
  const int count = static_cast<int>(points.rows());
  float* features = get_decoder().get_input_tile().data();
  float* derivatives = get_scratch().derivatives.data();
  layers::fill_tile(get_scratch().points, points);
  encoder.forward(x.data(), get_scratch().points.data(), features, count, false);
  for_each_sine(count, [=](std::ptrdiff_t offset) {
    const auto [sine, cosine] = compute_sincos(frequency * layers::load(features + offset));
    layers::store(features + offset, layers::relu(sine));
    if constexpr (StoreDerivatives) layers::store(derivatives + offset, frequency * cosine);
  });
  return get_decoder().forward(get_decoder_segment(x), count);
}

void backward(const Eigen::VectorXf& x, int count, Eigen::VectorXf& gradient) {
  get_decoder().backward(get_decoder_segment(x), get_decoder_segment(gradient), count, true);
  float* delta = get_decoder().get_input_tile().data();
  const float* derivatives = get_scratch().derivatives.data();
  for_each_sine(count, [=](std::ptrdiff_t offset) {
    layers::store(delta + offset,
                  layers::load(delta + offset) * layers::load(derivatives + offset));
  });
  encoder.add_gradient(get_scratch().points.data(), delta, gradient.data(), count);
}

// Returns `get_scale` times the summed cross-entropy, and replaces the logits by its derivatives.
float apply_logistic_loss(layers::Block logits, const Labels& labels, float scale) {
  constexpr float min_log_probability = layers::min_log_probability;
  auto z = logits.col(0).array();
  const Column bounded = (-z.abs()).max(min_log_probability).exp();
  const Column odds =
      (-z.abs() < min_log_probability).select(0, bounded);  // of the less likely label
  const float loss = (z.max(0) - z * labels.array() + (1 + odds).log()).sum();
  z = scale * ((z < 0).select(odds, 1) / (1 + odds) - labels.array());
  return scale * loss;
}

// The mean cross-entropy, with its gradient added to `gradient` if `Differentiate` is set.
template <bool Differentiate>
float compute_mean_loss(const Eigen::VectorXf& x, const Positions& points, const Labels& labels,
                        Eigen::VectorXf* gradient) {
  const float scale = 1 / static_cast<float>(points.rows());
  double loss = 0;
  layers::for_each_tile(points.rows(), [&](int first, int count) {
    loss += apply_logistic_loss(forward<Differentiate>(x, points.middleRows(first, count)),
                                labels.segment(first, count), scale);
    if constexpr (Differentiate) backward(x, count, *gradient);
  });
  return static_cast<float>(loss);
}

}  // namespace

Eigen::VectorXf make_initial_parameters(std::uint64_t key) {
  daho::Random random(key);
  Eigen::VectorXf x(encoder.size() + get_decoder().size());
  const Eigen::Index weight_count = encoder.size() - encoder.output_count;
  layers::fill_uniform(x.head(weight_count), std::sqrt(6.0 / encoder.output_count), random);
  layers::fill_uniform(x.segment(weight_count, encoder.output_count),
                       1 / std::sqrt(encoder.input_count), random);
  get_decoder().initialize(get_decoder_segment(x), random);
  return x;
}

float compute_cross_entropy(const Eigen::VectorXf& x, Eigen::VectorXf& gradient,
                            const Positions& points, const Labels& labels) {
  gradient.setZero();
  return compute_mean_loss<true>(x, points, labels, &gradient);
}

float compute_cross_entropy(const Eigen::VectorXf& x, const Positions& points,
                            const Labels& labels) {
  return compute_mean_loss<false>(x, points, labels, nullptr);
}

Eigen::VectorXf predict_occupancy(const Eigen::VectorXf& x, const Positions& points) {
  Eigen::VectorXf logits(points.rows());
  layers::for_each_tile(points.rows(), [&](int first, int count) {
    logits.segment(first, count) = forward<false>(x, points.middleRows(first, count));
  });
  return 1 / (1 + (-logits.array()).exp());
}

}  // namespace mapping
