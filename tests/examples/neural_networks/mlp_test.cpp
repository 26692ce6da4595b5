#include "layers/mlp.hpp"

#include <limits>
#include <stdexcept>

#include "reference.hpp"

TEST_CASE("a perceptron of any shape matches the reference on any number of points") {
  const int count = GENERATE(1, 17, 64, 150);
  const auto widths =
      GENERATE(std::vector{3, 1}, std::vector{12, 64, 64, 5}, std::vector{7, 83, 13, 130, 16});
  CAPTURE(count, widths);
  const layers::Mlp mlp(widths);
  daho::Random random(count);
  Eigen::VectorXf x(mlp.size());
  mlp.initialize(x, random);
  Eigen::MatrixXf inputs(count, widths.front());
  for (int i = 0; i < inputs.cols(); ++i) layers::fill_uniform(inputs.col(i), 2, random);

  const auto compute_outputs = [&](const reference::Values& parameters, int point) {
    return reference::evaluate_mlp(parameters.data(),
                                   reference::to_double(inputs.row(point).transpose()),
                                   {widths.begin() + 1, widths.end()});
  };
  const auto get_target = [](int point) { return static_cast<float>(point % 3); };
  const reference::Loss loss = [&](const reference::Values& parameters) {
    double sum = 0;
    for (int point = 0; point < count; ++point) {
      for (const double y : compute_outputs(parameters, point)) {
        sum += std::pow(y - get_target(point), 2) / 2;
      }
    }
    return sum;
  };

  Eigen::MatrixXf outputs(count, widths.back());
  mlp.predict(x, inputs, outputs);
  const reference::Values last = compute_outputs(reference::to_double(x), count - 1);
  for (int i = 0; i < widths.back(); ++i) {
    CHECK_THAT(outputs(count - 1, i), WithinAbs(last[i], 1e-5));
  }

  Eigen::VectorXf gradient = Eigen::VectorXf::Ones(x.size());
  const double value = mlp.differentiate(x, gradient, inputs, [&](int first, layers::Block y) {
    for (int i = 0; i < y.rows(); ++i) y.row(i).array() -= get_target(first + i);
    return y.squaredNorm() / 2;
  });
  CHECK_THAT(value, WithinRel(loss(reference::to_double(x)), 1e-5));
  std::vector<int> segment_sizes;
  for (std::size_t i = 1; i < widths.size(); ++i) {
    segment_sizes.insert(segment_sizes.end(), {widths[i - 1] * widths[i], widths[i]});
  }
  reference::check_gradient(loss, x, gradient, segment_sizes);
}

TEST_CASE("a diverged perceptron gives NaN, and does not affect the next evaluation") {
  const layers::Mlp mlp({2, 20, 3});
  const auto evaluate = [&](float fill, int count) {
    Eigen::VectorXf gradient(mlp.size());
    mlp.differentiate(Eigen::VectorXf::Constant(mlp.size(), fill), gradient,
                      Eigen::MatrixXf::Ones(count, 2),
                      [](int /*first*/, const layers::Block& y) { return y.squaredNorm() / 2; });
    return gradient;
  };
  const Eigen::VectorXf before = evaluate(0.5F, 3);
  CHECK(evaluate(std::numeric_limits<float>::quiet_NaN(), 64).hasNaN());
  CHECK(evaluate(0.5F, 3) == before);
}

TEST_CASE("a layer starts uniform within 1 / sqrt(input_count)") {
  const layers::Mlp mlp({100, 25, 40});
  daho::Random random(1);
  Eigen::VectorXf x(mlp.size());
  mlp.initialize(x, random);
  CHECK_THAT(x.head(2525).maxCoeff(), WithinAbs(0.0995, 0.0005));
  CHECK_THAT(x.tail(1040).minCoeff(), WithinAbs(-0.199, 0.001));
}

TEST_CASE("a perceptron refuses wrong sizes") {
  CHECK_THROWS_AS(layers::Mlp({4}), std::invalid_argument);
  const layers::Mlp mlp({2, 3});
  Eigen::MatrixXf outputs(1, 3);
  CHECK_THROWS_WITH(mlp.predict(Eigen::VectorXf::Zero(8), Eigen::MatrixXf::Zero(1, 2), outputs),
                    ContainsSubstring("8 parameters, expected 9"));
  CHECK_THROWS_WITH(mlp.predict(Eigen::VectorXf::Zero(9), Eigen::MatrixXf::Zero(1, 5), outputs),
                    ContainsSubstring("5 inputs, expected 2"));
}
