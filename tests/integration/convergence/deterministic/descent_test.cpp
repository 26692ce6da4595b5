// The guarantees that hold at any size: with the Newton method, and with ADMM's descent monitor.

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "harness.hpp"

namespace deterministic::descent {

using support::Problem;

// A robust regression on sines of the parameters, which has many local minima, or kinks.
Problem draw_nonconvex_problem(int robot_count, int dimension, daho::Random& random) {
  const bool has_kinks = random.below(4) == 0;
  Problem problem{"nonconvex", dimension};
  for (int robot = 0; robot < robot_count; ++robot) {
    const VectorXd a = support::draw_normal_matrix(dimension, 1, random);
    const VectorXd center = support::draw_normal_matrix(dimension, 1, random);
    problem.costs.emplace_back([=](const VectorXd& x, VectorXd& gradient) {
      const double error = 3 * std::sin(a.dot(x)) - 1;
      const double slope = has_kinks ? sign(error) : 2 * error / (1 + error * error);
      gradient = slope * 3 * std::cos(a.dot(x)) * a + (x - center) / 10;
      return (has_kinks ? std::abs(error) : std::log1p(error * error)) +
             (x - center).squaredNorm() / 20;
    });
  }
  return problem;
}

// Runs a random cost on a random graph with random faults, and checks every answer in every round.
void check_monotone_run(int seed, int min_dimension) {
  daho::Random random(daho::hash_combine(seed));
  const int robot_count = 1 + random.below(7);
  const Problem problem =
      draw_nonconvex_problem(robot_count, min_dimension + random.below(5), random);
  const VectorXd start = 3 * support::draw_normal_matrix(problem.dimension, 1, random);
  const daho::Options options{
      .max_rounds = 600,
      .seed = random.bits(),
      .network = {.loss = random.below(2) * random.uniform(0, 0.3),
                  .delay = random.below(4),
                  .slow = {{random.below(robot_count), 1 + random.below(3)}}}};
  auto optimizer = make_optimizer(draw_graph(robot_count, random), problem.costs, start, options);
  VectorXd gradient;
  const double start_cost = problem.evaluate_sum(start, gradient);
  std::vector<double> costs(robot_count, start_cost);
  double max_increase = 0;
  while (optimizer.step()) {
    for (int robot = 0; robot < robot_count; ++robot) {
      const double cost = problem.evaluate_sum(optimizer.parameters(robot), gradient);
      max_increase = std::max(max_increase, cost - std::exchange(costs[robot], cost));
    }
  }
  CAPTURE(seed, uses_newton());
  CHECK(max_increase <= 1e-11 * start_cost);
  CHECK(costs[0] < start_cost);
}

TEST_CASE("on a connected team, no robot's answer ever raises the team's cost") {
  for (int seed = 1; seed <= 40; ++seed) check_monotone_run(seed, 1);
  for (int seed = 1; uses_newton() && seed <= 6; ++seed) check_monotone_run(seed, 201);
}

TEST_CASE("no answer raises the team's cost in 1000 random runs", "[.wide]") {
  for (int seed = 41; seed <= 1040; ++seed) check_monotone_run(seed, 1);
}

TEST_CASE("a run that is cut short reports the team's cost and gradient norm at its answer") {
  const Problem problem = support::make_logistic_problem(6);
  const auto result = run_to_end(Graph::ring(6), problem.costs, problem.get_start(),
                                 {.max_rounds = uses_newton() ? 17 : 37});
  REQUIRE(result.status == Status::max_rounds);
  VectorXd gradient;
  const double cost = problem.evaluate_sum(result.parameters[0], gradient);
  CHECK(result.team_cost.value_or(0) == Approx(cost).epsilon(1e-12));
  CHECK(result.gradient_norm.value_or(0) == Approx(gradient.norm()).epsilon(1e-6));
  CHECK(cost < problem.evaluate_sum(problem.get_start(), gradient));
}

TEST_CASE("the team leaves the first-order phase when its cost becomes smooth") {
  bool has_kinks = true;
  Costs<double> costs;
  for (int robot = 0; robot < 4; ++robot) {
    costs.emplace_back([&, robot](const VectorXd& x, VectorXd& gradient) {
      const VectorXd residual = x - make_vector({1.0 + robot, 0.3, -0.2});
      gradient = residual + (has_kinks ? VectorXd(x.unaryExpr(&sign)) : x);
      return residual.squaredNorm() / 2 + (has_kinks ? x.lpNorm<1>() : x.squaredNorm() / 2);
    });
  }
  auto optimizer = make_optimizer(Graph::ring(4), costs, make_vector({0, 1, 1}));
  while (optimizer.progress().phase != daho::Phase::admm) REQUIRE(optimizer.step());
  has_kinks = false;
  for (int robot = 0; robot < 4; ++robot) optimizer.cost_changed(robot);
  while (optimizer.step()) continue;
  CHECK(optimizer.status() == Status::converged);
  CHECK(optimizer.progress().phase == daho::Phase::lbfgs);
  CHECK(optimizer.result().mean.isApprox(make_vector({1.25, 0.15, -0.1}), 1e-8));
}

TEST_CASE("the team leaves the first-order phase once it is past the kinks of a fixed cost") {
  // Each robot's kinks hold its iterate at 1 + robot until the duals have grown. None is optimal.
  Costs<double> costs;
  for (int robot = 0; robot < 4; ++robot) {
    costs.emplace_back([robot](const VectorXd& x, VectorXd& gradient) {
      const Eigen::ArrayXd offset = x.array() - (1 + robot);
      gradient = x.array() - 2.5 + 100 * offset.sign();
      return (x.array() - 2.5).square().sum() / 2 + 100 * offset.abs().sum();
    });
  }
  auto optimizer = make_optimizer(Graph::path(4), costs, make_vector({-30, 5}));
  while (optimizer.step()) continue;
  INFO(optimizer.result().report());
  CHECK((uses_newton() || optimizer.result().switch_round));
  CHECK(optimizer.status() == Status::converged);
  CHECK(optimizer.progress().phase == daho::Phase::lbfgs);
  CHECK(optimizer.result().mean.isApprox(make_vector({2.5, 2.5}), 1e-8));
}

}  // namespace deterministic::descent
