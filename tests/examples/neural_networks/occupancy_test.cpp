#include "layers/mlp.hpp"
#include "mapping/network.hpp"
#include "reference.hpp"

namespace {

double compute_wall_logit(const reference::Values& x, double point_x, double point_y) {
  reference::Values features = reference::evaluate_mlp(x.data(), {point_x, point_y}, {256});
  for (double& feature : features) feature = std::max(0.0, std::sin(0.05 * feature));
  return reference::evaluate_mlp(&x[768], features, {64, 64, 64, 1})[0];
}

}  // namespace

TEST_CASE("the mapping network matches the reference on any batch") {
  const int count = GENERATE(1, 21, 70);
  CAPTURE(count);
  daho::Random random(count);
  Eigen::MatrixX2f points(count, 2);
  layers::fill_uniform(points.col(0), 1100, random);
  layers::fill_uniform(points.col(1), 800, random);
  Eigen::VectorXf labels(count);
  for (float& label : labels) label = static_cast<float>(random.below(2));
  const auto compute_probability = [&](const reference::Values& x, int point) {
    return 1 / (1 + std::exp(-compute_wall_logit(x, points(point, 0), points(point, 1))));
  };
  const reference::Loss loss = [&](const reference::Values& x) {
    double sum = 0;
    for (int point = 0; point < count; ++point) {
      const double wall = compute_probability(x, point);
      sum -= std::log(labels[point] == 1 ? wall : 1 - wall);
    }
    return sum / count;
  };

  const Eigen::VectorXf x = 2.5F * mapping::make_initial_parameters(count);
  Eigen::VectorXf gradient = Eigen::VectorXf::Ones(x.size());
  const double expected = loss(reference::to_double(x));
  CHECK_THAT(mapping::compute_cross_entropy(x, gradient, points, labels),
             WithinRel(expected, 1e-5));
  CHECK_THAT(mapping::compute_cross_entropy(x, points, labels), WithinRel(expected, 1e-5));
  CHECK_THAT(mapping::predict_occupancy(x, points)[count - 1],
             WithinAbs(compute_probability(reference::to_double(x), count - 1), 1e-5));
  reference::check_gradient(loss, x, gradient, {512, 256, 256 * 64, 64, 4096, 64, 4096, 64, 64, 1});
}

TEST_CASE("a saturated mapping network has a finite loss and no denormal gradient") {
  Eigen::VectorXf x = mapping::make_initial_parameters(1);
  Eigen::VectorXf gradient(x.size());
  const Eigen::MatrixX2f point = Eigen::MatrixX2f::Constant(1, 2, 100);
  for (int logit = -120; logit <= 120; logit += 4) {
    x[x.size() - 1] = static_cast<float>(logit);
    const float loss = mapping::compute_cross_entropy(x, gradient, point, Eigen::VectorXf::Zero(1));
    CHECK_THAT(loss, WithinAbs(std::max(logit, 0), 1));
    CHECK(reference::is_all_normal(gradient));
  }
}
