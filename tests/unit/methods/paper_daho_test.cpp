#include <cmath>
#include <daho/daho.hpp>

#include "support/catch.hpp"
#include "unit/three_robots.hpp"

using daho::Phase;
using three_robots::TeamMatrix;

namespace {

// Eq. 13 with an empty memory.
TeamMatrix take_first_mlbfgs_step(const TeamMatrix& x, const TeamMatrix& dual, double rho) {
  return x - 0.2 * three_robots::compute_augmented_gradients(x, x, dual, rho)
                       .cwiseQuotient(2 * rho * three_robots::degrees);
}

}  // namespace

TEST_CASE("MLBFGS follows Eq. 10 and 13, with one exchange in each round") {
  auto optimizer = three_robots::make_optimizer(
      daho::PaperDaho{.penalty = 1.5, .lbfgs_steps = 1, .only = Phase::lbfgs});
  TeamMatrix x = three_robots::zero;
  TeamMatrix dual = three_robots::zero;
  for (int round = 0; round < 3; ++round) {
    dual += 1.5 * x * three_robots::laplacian;
    x = take_first_mlbfgs_step(x, dual, 1.5);
    CHECK(three_robots::step_and_get_error(optimizer, x) < 1e-12);
  }
  CHECK(optimizer.progress().exchanges == 3);
}

TEST_CASE("DADMM follows Eq. 6 and 9, during the transition to DiNNO's constants") {
  auto optimizer = three_robots::make_optimizer(daho::PaperDaho{.penalty = 4,
                                                                .only = Phase::admm,
                                                                .rate = 0.1,
                                                                .handover_rounds = 2,
                                                                .dinno = {1, 1, 0.4, 0.4}});
  TeamMatrix x = three_robots::zero;
  TeamMatrix dual = three_robots::zero;
  for (const auto& [rho, rate] : {std::pair(4.0, 0.1), {2, 0.2}, {1, 0.4}, {1, 0.4}}) {
    dual += rho * x * three_robots::laplacian;
    x = three_robots::solve_dadmm_subproblem(x, dual, rho, rate, 2);
    CHECK(three_robots::step_and_get_error(optimizer, x) < 1e-12);
  }
  CHECK(optimizer.progress().exchanges == 4);
}

TEST_CASE("the published DAHO blends by Eq. 17 and 18, on the team's mean of Eq. 16") {
  // On a quartic the quadratic model is inexact, which one step shows.
  support::Problem quartics{"quartics", 1};
  for (const double center : {1.0, -2.0}) {
    quartics.costs.emplace_back([center](const Eigen::VectorXd& x, Eigen::VectorXd& gradient) {
      gradient[0] = std::pow(x[0] - center, 3);
      return std::pow(x[0] - center, 4) / 4;
    });
  }
  auto optimizer = three_robots::make_optimizer(daho::Graph::path(2), quartics,
                                                daho::PaperDaho{.penalty = 1.5,
                                                                .lbfgs_steps = 1,
                                                                .smoothing = 0,
                                                                .switch_below = 1,
                                                                .rate = 0.1,
                                                                .dinno = {.steps = 1}});
  const Eigen::Array2d centers(1, -2);
  const Eigen::Array2d g = -centers.cube();
  const Eigen::Array2d x = -0.2 / 3 * g;
  const Eigen::Array2d y = (x - centers).cube() + 3 * x - g;
  const Eigen::Array2d actual = (centers.pow(4) - (x - centers).pow(4)) / 4 - 1.5 * x.square();
  const double eta = (actual / (-g * x - x * y / 2)).mean();
  const double tau = 0.1 + 0.8 / (1 + std::exp(-10 * (0.8 - eta)));
  const Eigen::Array2d next_g = (x - centers).cube() + 3 * (x - x.reverse());
  const Eigen::Array2d next = (1 - tau) * (x - 0.2 / 3 * next_g) + tau * (x - 0.1 * next_g.sign());
  optimizer.step();
  CHECK(optimizer.progress().trust_ratio == Approx(eta).epsilon(1e-12));
  optimizer.step();
  CHECK(optimizer.progress().phase == Phase::blend);
  CHECK(optimizer.parameters(0)[0] == Approx(next[0]).epsilon(0).margin(1e-9));
  CHECK(optimizer.parameters(1)[0] == Approx(next[1]).epsilon(0).margin(1e-9));
}

TEST_CASE("on smooth costs the published DAHO reaches the optimum, and never switches") {
  const auto problem =
      GENERATE(support::make_least_squares_problem(5), support::make_logistic_problem(5));
  const double penalty = problem.name == "logistic" ? 0.05 : 0.5;
  const auto result = three_robots::run_until_round(
      600, three_robots::make_optimizer(daho::Graph::ring(5), problem,
                                        daho::PaperDaho{.penalty = penalty}));
  CHECK(support::compute_max_error(result.parameters, problem.compute_optimum()) < 1e-10);
  CHECK(!result.blend_round);
  CHECK(result.exchanges == 600 * (2 * 5 - 1));
}

TEST_CASE("on sampled costs the published DAHO switches, and then stops running ratio consensus") {
  const bool is_hard_switch = GENERATE(false, true);
  const auto result = three_robots::run_until_round(
      2500,
      three_robots::make_noisy_optimizer(daho::PaperDaho{.hard_switch = is_hard_switch}, 0.1));
  REQUIRE(result.switch_round);
  if (is_hard_switch) {
    CHECK(!result.blend_round);
  } else {
    CHECK(result.blend_round == *result.switch_round - 20);
  }
  CHECK(result.exchanges == 2500 + 4 * (*result.switch_round - 1));
  CHECK(support::compute_max_error(result.parameters,
                                   three_robots::make_problem().compute_optimum()) < 0.01);
}
