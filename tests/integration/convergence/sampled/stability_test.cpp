#include <algorithm>
#include <cmath>
#include <daho/daho.hpp>

#include "support/catch.hpp"
#include "support/graphs.hpp"

namespace {

using daho::Graph;

// Noisy quadratics with centers near 1. As in a neural network, half of the directions are nearly
// flat.
struct DisturbedQuadraticCost {
  int robot;
  const float* disturbance;  // Added to the first entry of robot 0's gradient.

  [[nodiscard]] static std::uint64_t sample(std::uint64_t key) { return key; }

  double operator()(const Eigen::VectorXf& x, Eigen::VectorXf& gradient, std::uint64_t key) const {
    daho::Random random(key);
    double value = 0;
    for (int k = 0; k < x.size(); ++k) {
      const double curvature = k % 2 == 0 ? 0.01 : 1;
      const double error = x[k] - 1 - 0.3 * std::sin(3 * robot + k) - random.uniform(-1, 1);
      gradient[k] = static_cast<float>(curvature * error);
      value += curvature * error * error / 2;
    }
    if (robot == 0) gradient[0] += *disturbance;
    return robot == 0 ? value + *disturbance * x[0] : value;
  }
};

// The largest deviation of an iterate from 1, with a disturbance of `disturbance_size` for two
// rounds.
float measure_max_deviation(const Graph& graph, float disturbance_size) {
  float disturbance = 0;
  daho::Daho method;
  method.parameters.stochastic.small_model_size =
      0;  // The parameters share a unit, as a network's do.
  daho::Optimizer optimizer(
      graph, [&](int robot) { return DisturbedQuadraticCost{robot, &disturbance}; },
      Eigen::VectorXf::Constant(10, 0.5), {}, method);
  float max_deviation = 0;
  for (int round = 0; round < 300; ++round) {
    disturbance = round / 2 == 30 ? disturbance_size : 0;
    optimizer.step();
    for (int i = 0; i < graph.size(); ++i) {
      max_deviation = std::max(max_deviation, (optimizer.iterate(i).array() - 1).abs().maxCoeff());
    }
  }
  return max_deviation;
}

}  // namespace

TEST_CASE("the iterates on an irregular graph do not oscillate") {
  CHECK(measure_max_deviation(support::make_lollipop_graph(12, 3), 0) < 1.5);
  for (int seed = 1; seed <= 10; ++seed) {
    CAPTURE(seed);
    CHECK(measure_max_deviation(Graph::random(10, 0.1, seed), 0) < 1.5);
  }
}

TEST_CASE("a disturbance is not amplified along a long path") {
  // The disturbance can move robot 0 by 2, and momentum multiplies that by up to 12.5.
  CHECK(measure_max_deviation(Graph::path(30), 30) < 25);
}
