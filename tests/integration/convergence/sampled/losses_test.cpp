#include <cmath>
#include <cstdint>
#include <daho/daho.hpp>
#include <utility>

#include "support/catch.hpp"

namespace sampled {
namespace {

using Eigen::VectorXd;

enum class Loss : std::uint8_t { quantile, logistic, poisson };

// Batches of 8 new examples from a model whose parameters are `truth`, which is then the optimum.
struct StreamingCost {
  Loss loss;
  VectorXd truth;

  [[nodiscard]] static std::uint64_t sample(std::uint64_t key) { return key; }

  double operator()(const VectorXd& x, VectorXd& gradient, std::uint64_t key) const {
    daho::Random random(key);
    double value = 0;
    gradient.setZero();
    for (int k = 0; k < 8; ++k) {
      const Eigen::Vector3d input(1, random.normal(), random.normal());
      const auto [term, slope] = draw_example_loss(input.dot(x), input.dot(truth), random);
      value += term / 8;
      gradient += slope / 8 * input;
    }
    return value;
  }

  // The loss of the prediction z, and its derivative.
  [[nodiscard]] std::pair<double, double> draw_example_loss(double z, double true_z,
                                                            daho::Random& random) const {
    if (loss == Loss::quantile) {
      const double error = z - (true_z + random.normal() - 2.326);  // The normal's 99th percentile.
      const double slope = error > 0 ? 0.01 : -0.99;
      return {slope * error, slope};
    }
    const auto logistic = [](double t) { return 1 / (1 + std::exp(-t)); };
    const double event =
        random.uniform() < (loss == Loss::poisson ? std::exp(true_z) : logistic(true_z)) ? 1 : 0;
    if (loss == Loss::poisson) return {std::exp(z) - event * z, std::exp(z) - event};
    return {std::log1p(std::exp(z)) - event * z, logistic(z) - event};
  }
};

TEST_CASE("a loss dominated by rare examples, with asymptotically zero curvature, is minimized") {
  const Loss loss = GENERATE(Loss::quantile, Loss::logistic, Loss::poisson);
  const int robot_count = GENERATE(1, 6);
  // A quantile is exceeded once in 100 examples, and an event occurs about once in 1000.
  StreamingCost cost{loss, Eigen::Vector3d(-7, 0.3, -0.5)};
  const auto result =
      daho::solve(daho::Graph::ring(robot_count), [&](int) { return cost; },
                  VectorXd::Zero(3).eval(), {.max_rounds = 3000, .threads = 1, .seed = 1});
  INFO(result.parameters[0].transpose());
  CHECK((result.parameters[0] - cost.truth).norm() < (robot_count == 1 ? 2 : 0.7));
}

// Half the squared distance to a target that is 100 in one batch of 100, and otherwise 0.
struct RareOutlierCost {
  [[nodiscard]] static std::uint64_t sample(std::uint64_t key) { return key; }

  double operator()(const VectorXd& x, VectorXd& gradient, std::uint64_t key) const {
    daho::Random random(key);
    gradient = x.array() - (random.below(100) == 0 ? 100 : 0) - 0.3 * random.normal();
    return gradient.squaredNorm() / 2;
  }
};

TEST_CASE("large gradients in one batch of a hundred do not bias the answer") {
  daho::Optimizer optimizer(daho::Graph::ring(6), [](int) { return RareOutlierCost{}; },
                            VectorXd::Zero(1).eval(), {.threads = 1});
  double mean = 0;
  for (int round = 0; round < 4000; ++round) {
    optimizer.step();
    if (round >= 1000) mean += optimizer.parameters(0)[0] / 3000;
  }
  CHECK(mean == Approx(1).margin(0.15));
}

TEST_CASE("a start at which most batches have no gradient is left for the mean's optimum") {
  struct Cost : RareOutlierCost {
    double operator()(const VectorXd& x, VectorXd& gradient, std::uint64_t key) const {
      gradient = x.array() - (daho::Random(key).below(300) == 0 ? 300 : 0);
      return gradient.squaredNorm() / 2;
    }
  };
  const auto result =
      daho::solve(daho::Graph::ring(6), [](int) { return Cost{}; }, VectorXd::Zero(1).eval(),
                  {.max_rounds = 4000, .threads = 1, .seed = GENERATE(1U, 2U, 3U)});
  CHECK(result.mean[0] == Approx(1).margin(0.5));
}

}  // namespace
}  // namespace sampled
