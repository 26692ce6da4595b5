#include <algorithm>
#include <utility>
#include <vector>

#include "harness.hpp"

namespace deterministic {
namespace {

std::vector<support::Problem> make_smooth_problems(int robot_count) {
  std::vector problems{support::make_least_squares_problem(robot_count, robot_count < 8 ? 12 : 3),
                       support::make_logistic_problem(robot_count)};
  if (robot_count >= 3) problems.push_back(support::make_range_problem(robot_count));
  return problems;
}

std::vector<Graph> make_graphs(int row_count, int column_count) {
  const int n = row_count * column_count;
  return {Graph::ring(n), Graph::path(n), Graph::star(n), Graph::grid(row_count, column_count),
          Graph::complete(n)};
}

// Each link of a ring is up in one round out of four.
daho::ChangingGraph make_intermittent_ring(int robot_count) {
  return {robot_count, [=](int round) {
            std::vector<std::pair<int, int>> edges;
            for (int i = round % 4; i < robot_count; i += 4)
              edges.emplace_back(i, (i + 1) % robot_count);
            return Graph::from_edges(robot_count, edges);
          }};
}

void check_solves(const auto& graph, const support::Problem& problem,
                  const daho::Options& options = {}) {
  INFO(problem.name << ", " << problem.get_robot_count() << " robots, loss "
                    << options.network.loss);
  check_converged(run_to_end(graph, problem.costs, problem.get_start(), options),
                  problem.compute_optimum());
}

void check_every_network(int row_count, int column_count, std::uint64_t seed) {
  for (const auto& problem : make_smooth_problems(row_count * column_count)) {
    for (const Graph& graph : make_graphs(row_count, column_count)) {
      check_solves(graph, problem);
      check_solves(graph, problem, {.seed = seed, .network = {.loss = 0.3}});
    }
    check_solves(make_intermittent_ring(row_count * column_count), problem);
    check_solves(Graph::ring(row_count * column_count), problem,
                 {.seed = seed, .network = {.delay = 5}});
  }
}

int count_rounds_to_optimum(const Graph& graph, const support::Problem& problem,
                            const daho::Options& options = {}) {
  const VectorXd optimum = problem.compute_optimum();
  auto optimizer = make_optimizer(graph, problem.costs, problem.get_start(), options);
  while (support::compute_max_error(optimizer.result().parameters, optimum) > 1e-8 &&
         optimizer.step()) {
  }
  return optimizer.progress().round;
}

TEST_CASE("small teams reach the optimum on every graph, with loss, delay or intermittent links") {
  const auto [row_count, column_count] =
      GENERATE(std::pair(1, 1), std::pair(1, 2), std::pair(1, 3), std::pair(2, 4));
  check_every_network(row_count, column_count, 1);
}

TEST_CASE("fifty robots reach the optimum") {
  const auto problems = make_smooth_problems(50);
  check_solves(Graph::star(50), problems[0]);
  check_solves(Graph::grid(5, 10), problems[1]);
  check_solves(Graph::path(50), problems[2]);
}

TEST_CASE("teams of 1 to 50 reach the optimum on every network", "[.wide]") {
  const auto [row_count, column_count] =
      GENERATE(table<int, int>({{1, 1}, {1, 2}, {2, 2}, {1, 5}, {2, 5}, {4, 5}, {5, 10}}));
  check_every_network(row_count, column_count, 2);
}

TEST_CASE("the smooth problems converge in float") {
  for (const auto& problem : make_smooth_problems(8)) {
    Costs<float> costs;
    for (const auto& cost : problem.costs) {
      costs.emplace_back([=](const Eigen::VectorXf& x, Eigen::VectorXf& gradient) {
        VectorXd double_gradient(x.size());
        const auto value = static_cast<float>(cost(x.cast<double>(), double_gradient));
        gradient = double_gradient.cast<float>();
        return value;
      });
    }
    const auto result = run_to_end<float>(Graph::ring(8), costs, problem.get_start().cast<float>());
    INFO(problem.name << ": " << result.report());
    CHECK(result.status == Status::converged);
    CHECK(support::compute_max_error(result.parameters, problem.compute_optimum()) < 1e-3);
  }
}

TEST_CASE("30% loss at most doubles the median rounds") {
  std::vector<double> ratios;
  for (const auto& problem : support::make_standard_problems(10)) {
    const double lossy_rounds =
        count_rounds_to_optimum(Graph::ring(10), problem, {.seed = 1, .network = {.loss = 0.3}});
    ratios.push_back(lossy_rounds / count_rounds_to_optimum(Graph::ring(10), problem));
  }
  std::ranges::sort(ratios);
  CHECK((ratios[2] + ratios[3]) / 2 <= 2);
}

TEST_CASE("the answer stays accurate during the perturbation test") {
  const auto problem = support::make_least_squares_problem(8);
  const VectorXd optimum = problem.compute_optimum();
  auto optimizer = make_optimizer(Graph::ring(8), problem.costs, problem.get_start());
  bool has_reached_optimum = false;
  double max_answer_error = 0;
  double max_iterate_error = 0;
  while (optimizer.step()) {
    const double error = (optimizer.parameters(0) - optimum).norm();
    has_reached_optimum = has_reached_optimum || error < 1e-9;
    if (!has_reached_optimum) continue;
    max_answer_error = std::max(max_answer_error, error);
    max_iterate_error = std::max(max_iterate_error, (optimizer.iterate(0) - optimum).norm());
  }
  CHECK(max_answer_error < 1e-7);
  CHECK((max_iterate_error > 1e-6) != uses_newton());
}

TEST_CASE("a looser tolerance takes fewer rounds") {
  const auto problem = support::make_logistic_problem(8);
  const auto loose =
      run_to_end(Graph::ring(8), problem.costs, problem.get_start(), {.tolerance = 1e-3});
  CHECK(loose.status == Status::converged);
  CHECK(support::compute_max_error(loose.parameters, problem.compute_optimum()) < 1e-3);
  CHECK(loose.rounds < run_to_end(Graph::ring(8), problem.costs, problem.get_start()).rounds);
}

TEST_CASE("the scale of the cost and of the parameters hardly changes the rounds") {
  const auto [scale, unit] =
      GENERATE(table<double, double>({{1e9, 1}, {1e-9, 1}, {1, 1e4}, {1, 1e-4}}));
  for (const auto& problem : make_smooth_problems(4)) {
    Costs<double> costs;
    for (const auto& cost : problem.costs) {
      costs.emplace_back(
          [cost, cost_scale = scale, parameter_unit = unit](const VectorXd& x, VectorXd& gradient) {
            const double value = cost(x / parameter_unit, gradient);
            gradient *= cost_scale / parameter_unit;
            return cost_scale * value;
          });
    }
    const auto scaled = run_to_end(Graph::ring(4), costs, problem.get_start());
    check_converged(scaled, unit * problem.compute_optimum());
    CHECK(
        scaled.rounds ==
        Approx(run_to_end(Graph::ring(4), problem.costs, problem.get_start()).rounds).epsilon(0.3));
  }
}

TEST_CASE("a changed cost clears converged, and the team finds the new optimum") {
  double shift = 0;
  Costs<double> costs;
  for (int i = 0; i < 4; ++i) {
    costs.emplace_back([&shift, i](const VectorXd& x, VectorXd& gradient) {
      gradient = x.array() - (i == 2 ? i + shift : i);
      return gradient.squaredNorm() / 2;
    });
  }
  auto optimizer = make_optimizer(Graph::path(4), costs, make_vector({0, 0}));
  for (const double next_shift : {0.0, 4.0}) {
    shift = next_shift;
    optimizer.cost_changed(2);
    CHECK(optimizer.status() == Status::running);
    while (optimizer.step()) {
    }
    check_converged(optimizer.result(), VectorXd::Constant(2, 1.5 + shift / 4));
  }
}

// A quadratic whose center moves in round 300, without a call to `cost_changed`.
struct ShiftingQuadraticCost {
  double center;
  void begin_round(int round, const VectorXd& /*x*/) { center += round == 300 ? 4 : 0; }
  double operator()(const VectorXd& x, VectorXd& gradient) const {
    gradient = x.array() - center;
    return gradient.squaredNorm() / 2;
  }
};

TEST_CASE("a cost that changes in begin_round clears converged immediately") {
  daho::Optimizer optimizer(
      Graph::path(4), [](int i) { return ShiftingQuadraticCost{1.0 * i}; }, make_vector({0}));
  for (int round = 0; round < 300; ++round) optimizer.step();
  check_converged(optimizer.result(), make_vector({1.5}));
  REQUIRE(optimizer.step());
  while (optimizer.step()) {
  }
  check_converged(optimizer.result(), make_vector({5.5}));
}

}  // namespace
}  // namespace deterministic
