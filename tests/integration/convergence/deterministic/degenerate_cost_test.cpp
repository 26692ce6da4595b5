#include <cmath>

#include "harness.hpp"

namespace deterministic {
namespace {

double evaluate_quadratic(const VectorXd& center, double curvature, const VectorXd& x,
                          VectorXd& gradient) {
  gradient = curvature * (x - center);
  return curvature * (x - center).squaredNorm() / 2;
}

TEST_CASE("a start at the optimum, and an optimum at zero, converge") {
  const int robot_count = GENERATE(1, 5);
  const double heterogeneity = GENERATE(0.0, 1.0);
  const auto [start, optimum] = GENERATE(table<double, double>({{3, 3}, {0, 0}, {3, 0}}));
  const auto cost = [=, center = optimum](int i, const VectorXd& x, VectorXd& gradient) {
    return evaluate_quadratic(
        VectorXd::Constant(2, center + heterogeneity * (i - (robot_count - 1) / 2.0)), 1, x,
        gradient);
  };
  const auto result = solve_on_ring(robot_count, cost, make_vector({start, start}));
  INFO(result.report());
  CHECK(result.status == Status::converged);
  CHECK((result.mean.array() - optimum).abs().maxCoeff() <= 1e-8 * optimum + 1e-12);
}

TEST_CASE("a flat region is reached") {
  const auto dead_zone = [](int i, const VectorXd& x, VectorXd& gradient) {
    gradient[0] = sign(x[0]) * std::max(0.0, std::abs(x[0]) - 1 - i);
    return gradient.squaredNorm() / 2;
  };
  const int robot_count = GENERATE(1, 5);
  const auto result = solve_on_ring(robot_count, dead_zone, make_vector({GENERATE(50.0, 0.5)}));
  CHECK((result.status == Status::converged ||
         (uses_newton() && result.status == Status::stationary)));
  CHECK(std::abs(result.mean[0]) <= 1 + 1e-8);
}

TEST_CASE("a start at which every gradient underflows is not reported as the optimum") {
  const double distance = GENERATE(30.0, 38.0, 50.0, 5e3);
  const double plateau = GENERATE(0.0, 1.0);
  const auto welsch_loss = [=](int /*i*/, const VectorXd& x, VectorXd& gradient) {
    const double error = x[0] - distance;
    const double kernel = std::exp(-error * error / 2);
    gradient[0] = error * kernel;
    return plateau - kernel;
  };
  const auto result =
      solve_on_ring(GENERATE(1, 4), welsch_loss, make_vector({0}), {.max_rounds = 2000});
  INFO(distance << ' ' << result.report());
  CHECK((result.status != Status::converged || std::abs(result.mean[0] / distance - 1) < 1e-7));
  if (distance >= 50) CHECK(result.status == Status::stalled);
}

TEST_CASE("a team whose costs are all constant is stalled") {
  const auto constant = [](int i, const VectorXd& /*x*/, VectorXd& /*gradient*/) { return i; };
  CHECK(solve_on_ring(GENERATE(1, 3), constant, make_vector({1, 2})).status == Status::stalled);
}

TEST_CASE("a parameter that no cost uses does not block the perturbation test") {
  const auto cost = [](int i, const VectorXd& x, VectorXd& gradient) {
    gradient[0] = x[0] - i;
    return gradient.squaredNorm() / 2;
  };
  check_converged(solve_on_ring(5, cost, make_vector({0, 7})), make_vector({2, 7}));
}

TEST_CASE("a long linear region is crossed") {
  const auto cost = [](int /*i*/, const VectorXd& x, VectorXd& gradient) {
    const auto [value, slope] = support::huber_loss(x[0] - 1e6);
    gradient = make_vector({slope, x[1] - 1});
    return value + gradient[1] * gradient[1] / 2;
  };
  check_converged(solve_on_ring(GENERATE(1, 5), cost, make_vector({0, 0})), make_vector({1e6, 1}));
}

TEST_CASE("Rosenbrock's valley is solved in float") {
  const auto cost = [](int /*i*/, const Eigen::VectorXf& x, Eigen::VectorXf& gradient) {
    float value = 0;
    for (int k = 0; k < 4; ++k) {
      const float valley_residual = x[k + 1] - x[k] * x[k];
      value += 100 * valley_residual * valley_residual + (1 - x[k]) * (1 - x[k]);
      gradient[k] += -400 * valley_residual * x[k] - 2 * (1 - x[k]);
      gradient[k + 1] += 200 * valley_residual;
    }
    return value;
  };
  const auto result = solve_on_ring<float>(GENERATE(1, 4), cost,
                                           make_vector({1.3, 0.7, 0.8, 1.9, 1.2}).cast<float>());
  CHECK(result.status == Status::converged);
  CHECK((result.mean.array() - 1).abs().maxCoeff() < 1e-3);
}

TEST_CASE("a step outside the cost's domain is shortened") {
  int infeasible_count = 0;
  const auto barrier = [&](int i, const VectorXd& x, VectorXd& gradient) {
    infeasible_count += x[0] < 0 ? 1 : 0;
    gradient[0] = 1000 - (i + 1) / x[0];
    return 1000 * x[0] - (i + 1) * std::log(x[0]);
  };
  check_converged(solve_on_ring(5, barrier, make_vector({5})), make_vector({3e-3}));
  CHECK(infeasible_count > 0);
}

TEST_CASE("one robot's cost may be concave") {
  const auto cost = [](int i, const VectorXd& x, VectorXd& gradient) {
    return evaluate_quadratic(VectorXd::Constant(2, i), i == 3 ? -4 : 1, x, gradient);
  };
  check_converged(solve_on_ring(8, cost, make_vector({0, 0})), VectorXd::Constant(2, 13.0 / 3));
}

TEST_CASE("robots may have no data, a linear cost, or very little weight") {
  const double slope = GENERATE(0.0, 1.0);
  const double weight = GENERATE(0.0, 1e-9);
  const auto cost = [=](int i, const VectorXd& x, VectorXd& gradient) {
    const double value = evaluate_quadratic(make_vector({2, 3}), i == 5 ? 1 : weight, x, gradient);
    gradient.array() -= slope;
    return value - slope * x.sum();
  };
  check_converged(solve_on_ring(8, cost, make_vector({0, 0})),
                  make_vector({2, 3}).array() + 8 * slope / (1 + 7 * weight));
}

TEST_CASE("a value that is the difference of large terms causes no switch") {
  const auto cost = [](int /*i*/, const VectorXd& x, VectorXd& gradient) {
    gradient[0] = 2 * x[0] - 6.6;
    return x[0] * x[0] - 6.6 * x[0] + 3.3 * 3.3;
  };
  check_converged(solve_on_ring(GENERATE(1, 5), cost, make_vector({0})), make_vector({3.3}));
}

TEST_CASE("a cost with no minimum never converges") {
  using Cost = double (*)(int, const VectorXd&, VectorXd&);
  const Cost linear = [](int i, const VectorXd& x, VectorXd& gradient) {
    gradient = make_vector({1.0 + i, x[1]});
    return (1 + i) * x[0] + x[1] * x[1] / 2;
  };
  const Cost separable = [](int i, const VectorXd& x, VectorXd& gradient) {
    const double probability = 1 / (1 + std::exp(-x[0]));  // It rounds to 1 beyond 37.
    gradient = make_vector({probability - 1, x[1] - i});
    return gradient[1] * gradient[1] / 2 - std::log(probability);
  };
  const Cost concave = [](int /*i*/, const VectorXd& x, VectorXd& gradient) {
    return evaluate_quadratic(make_vector({0, 0}), -1, x, gradient);
  };
  const Cost shallow_saddle = [](int i, const VectorXd& x, VectorXd& gradient) {
    const double convex_offset = x[0] + x[1] - i;
    const double concave_offset = x[0] - x[1] - 1;
    gradient =
        make_vector({convex_offset - concave_offset / 1000, convex_offset + concave_offset / 1000});
    return (convex_offset * convex_offset - concave_offset * concave_offset / 1000) / 2;
  };
  for (const Cost cost : {linear, separable, concave, shallow_saddle}) {
    for (const int robot_count : {1, 3}) {
      const auto result =
          solve_on_ring(robot_count, cost, make_vector({0, 0}), {.max_rounds = 1500});
      CHECK(result.status != Status::converged);
      CHECK(result.mean.allFinite());
    }
  }
}

TEST_CASE("an optimum that is not unique is reached, and not reported as converged") {
  const auto cost = [](int i, const VectorXd& x, VectorXd& gradient) {
    gradient.setConstant(x.sum() - i);
    return gradient[0] * gradient[0] / 2;
  };
  const auto result = solve_on_ring(3, cost, make_vector({1, 2}));
  CHECK(result.status == (uses_newton() ? Status::stationary : Status::stalled));
  CHECK(result.mean.sum() == Approx(1).epsilon(1e-8));
}

TEST_CASE("a slow drift does not make the team extrapolate out of the optimum's basin") {
  // Nine detectors locate a source by Poisson's likelihood, which has a worse minimum far outside.
  const Eigen::Vector2d source(13, 6);
  Costs<double> costs;
  for (int i = 0; i < 9; ++i) {
    costs.emplace_back([=](const VectorXd& x, VectorXd& gradient) {
      const Eigen::Vector2d detector(10 * (i % 3), 10 * (i / 3));
      const double count = 9000 / ((source - detector).squaredNorm() + 4);
      const Eigen::Vector2d offset = x.head<2>() - detector;
      const double log_rate = x[2] - std::log(offset.squaredNorm() + 4);
      gradient << -2 * offset / (offset.squaredNorm() + 4), 1;
      gradient *= std::exp(log_rate) - count;
      return std::exp(log_rate) - count * log_rate;
    });
  }
  check_converged(run_to_end(Graph::grid(3, 3), costs, make_vector({9, 9, 8})),
                  make_vector({13, 6, std::log(9000)}));
}

}  // namespace
}  // namespace deterministic
