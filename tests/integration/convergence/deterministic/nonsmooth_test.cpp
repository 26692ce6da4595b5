#include "harness.hpp"

namespace deterministic {
namespace {

void check_nonsmooth_solve(int robot_count, const auto& cost, const VectorXd& optimum) {
  const VectorXd start = VectorXd::Zero(optimum.size());
  const auto result = solve_on_ring(robot_count, cost, start, {.max_rounds = 1500});
  INFO(result.report());
  const double error = support::compute_max_error(result.parameters, optimum);
  CHECK(error < (result.status == Status::converged ? 3e-8 : 2e-3));
  if (uses_newton()) return;  // It may end before ADMM has switched.
  REQUIRE(result.blend_round);
  REQUIRE(result.switch_round);
  CHECK(*result.blend_round < *result.switch_round);
}

TEST_CASE("a median switches phase and ends near its optimum") {
  const int robot_count = GENERATE(1, 7);
  const auto cost = [](int i, const VectorXd& x, VectorXd& gradient) {
    gradient[0] = sign(x[0] - (1 + i * i));
    return std::abs(x[0] - (1 + i * i));
  };
  const int middle = robot_count / 2;
  check_nonsmooth_solve(robot_count, cost, make_vector({1.0 + middle * middle}));
}

TEST_CASE("least absolute deviations switch phase and ignore outliers") {
  // Most rows fit exactly, so the optimum is `truth`.
  const VectorXd truth = make_vector({1, -2, 3});
  const auto cost = [&](int i, const VectorXd& x, VectorXd& gradient) {
    double value = 0;
    gradient.setZero();
    for (int r = 0; r < 8; ++r) {
      const Eigen::Vector3d a(support::generate_feature(i, r, 0),
                              support::generate_feature(i, r, 1), 1);
      const double residual = a.dot(x - truth) - (r == 0 ? 10 + i : 0);
      value += std::abs(residual);
      gradient += sign(residual) * a;
    }
    return value;
  };
  check_nonsmooth_solve(GENERATE(1, 5), cost, truth);
}

TEST_CASE("a lasso switches phase and ends near the soft threshold") {
  const auto cost = [](int i, const VectorXd& x, VectorXd& gradient) {
    const Eigen::Vector3d residual = x - Eigen::Vector3d(1 + i, 0.5 * std::cos(i), -2.0 * i);
    gradient = residual + x.unaryExpr(&sign);
    return residual.squaredNorm() / 2 + x.lpNorm<1>();
  };
  check_nonsmooth_solve(5, cost, make_vector({2, 0, -3}));
}

}  // namespace
}  // namespace deterministic
