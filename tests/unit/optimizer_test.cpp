#include <daho/daho.hpp>
#include <format>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/problems.hpp"
#include "support/quadratic_costs.hpp"
#include "support/results.hpp"

namespace {

const Eigen::VectorXd origin = Eigen::VectorXd::Zero(3);

template <class CostFactory>
daho::Optimizer<Eigen::VectorXd> make_ring_optimizer(const CostFactory& cost_of,
                                                     const daho::Options& options = {}) {
  return {daho::Graph::ring(3), cost_of, origin, options};
}

support::QuadraticCost make_unweighted_cost(int robot) {
  return support::make_quadratic_cost(robot);
}

struct WeightedCost : support::QuadraticCost {
  double sample_count;
  [[nodiscard]] double weight() const { return sample_count; }
};

}  // namespace

TEST_CASE("solve builds each cost once, counts its work, and matches Optimizer's loop") {
  std::vector<int> built_robots;
  std::int64_t evaluation_count = 0;
  const auto cost_of = [&](int robot) {
    return [&, cost = support::make_quadratic_cost(built_robots.emplace_back(robot))](
               const Eigen::VectorXd& x, Eigen::VectorXd& gradient) {
      ++evaluation_count;
      return cost(x, gradient);
    };
  };
  const auto result = daho::solve(daho::Graph::ring(3), cost_of, origin, {.threads = 1});
  CHECK(built_robots == std::vector{0, 1, 2});
  CHECK(result.status == daho::Status::converged);
  CHECK(support::compute_max_error(result.parameters, support::make_quadratic_cost(1).center) <
        1e-8);
  CHECK(result.gradients == evaluation_count);
  CHECK(result.exchanges == result.rounds);
  CHECK_THAT(result.report(),
             ContainsSubstring(std::format("converged after {} rounds", result.rounds)) &&
                 ContainsSubstring(std::format("{} bytes", result.bytes)));

  auto optimizer = make_ring_optimizer(make_unweighted_cost);
  while (optimizer.step()) continue;
  CHECK(support::are_identical(optimizer.result(), result));
}

TEST_CASE("the vector type follows the start, which may be an expression") {
  const auto cost_of = [](int robot) {
    return [robot](const Eigen::Vector2d& x, Eigen::Vector2d& gradient) {
      gradient = x - Eigen::Vector2d(robot, 1);
      return gradient.squaredNorm() / 2;
    };
  };
  daho::Optimizer optimizer(daho::Graph::path(5), cost_of, 2 * Eigen::Vector2d::Ones());
  STATIC_REQUIRE(std::is_same_v<decltype(optimizer.result().mean), Eigen::Vector2d>);
  CHECK(optimizer.parameters(4) == Eigen::Vector2d(2, 2));
  while (optimizer.step()) continue;
  CHECK(optimizer.parameters(4).isApprox(Eigen::Vector2d(2, 1), 1e-8));
}

TEST_CASE("the team minimizes the weighted sum") {
  auto optimizer = make_ring_optimizer(
      [](int robot) { return WeightedCost{support::make_quadratic_cost(robot), 3.0 * robot}; });
  while (optimizer.step()) continue;
  CHECK(optimizer.result().mean.isApprox(
      (3.0 * 2 + 6 * 3) / 9 * support::make_quadratic_cost(0).center, 1e-8));
}

TEST_CASE("a changed cost clears converged, and leads to the new optimum") {
  std::vector<support::QuadraticCost> costs{support::make_quadratic_cost(0),
                                            support::make_quadratic_cost(1),
                                            support::make_quadratic_cost(2)};
  auto optimizer = make_ring_optimizer([&](int robot) { return std::cref(costs[robot]); });
  while (optimizer.step()) continue;
  costs[2] = support::make_quadratic_cost(8);
  optimizer.cost_changed(2);
  CHECK(optimizer.status() == daho::Status::running);
  while (optimizer.step()) continue;
  CHECK(optimizer.status() == daho::Status::converged);
  CHECK(support::compute_max_error(optimizer.result().parameters,
                                   support::make_quadratic_cost(3).center) < 1e-8);
}

TEST_CASE("the observer sees each round, and can stop the run") {
  std::vector<int> rounds;
  auto optimizer =
      make_ring_optimizer(make_unweighted_cost, {.observer = [&](const daho::Progress& progress) {
                            return rounds.emplace_back(progress.round) < 3;
                          }});
  while (optimizer.step()) continue;
  CHECK(rounds == std::vector{1, 2, 3});
  CHECK(optimizer.status() == daho::Status::stopped);
  CHECK_THAT(optimizer.result().report(), ContainsSubstring("observer"));
}

TEST_CASE("a run that reaches max_rounds reports it, with the remedy") {
  const int rounds = GENERATE(0, 2);
  const auto result =
      daho::solve(daho::Graph::ring(3), make_unweighted_cost, origin, {.max_rounds = rounds});
  CHECK(result.status == daho::Status::max_rounds);
  CHECK(result.rounds == rounds);
  CHECK_THAT(result.report(), ContainsSubstring("raise options.max_rounds"));
}

TEST_CASE("a NaN cost ends the run, naming its robot") {
  auto optimizer = make_ring_optimizer([](int robot) {
    return support::QuadraticCost{origin.array() +
                                  (robot == 1 ? std::numeric_limits<double>::quiet_NaN() : 1)};
  });
  CHECK_FALSE(optimizer.step());
  CHECK(optimizer.status() == daho::Status::diverged);
  CHECK(optimizer.result().mean == origin);
  CHECK_THAT(optimizer.result().report(), ContainsSubstring("Robot 1"));
}

TEST_CASE("misuse is rejected with the field, its value and the constraint") {
  const auto check_rejected = [](const daho::Options& options,
                                 const std::string& expected_message) {
    CHECK_THROWS_AS(make_ring_optimizer(make_unweighted_cost, options), std::invalid_argument);
    CHECK_THROWS_WITH(make_ring_optimizer(make_unweighted_cost, options),
                      ContainsSubstring(expected_message));
  };
  check_rejected({.max_rounds = -1}, "options.max_rounds is -1, but must be at least 0");
  check_rejected({.tolerance = std::numeric_limits<double>::quiet_NaN()},
                 "options.tolerance is nan");
  check_rejected({.threads = -2}, "options.threads is -2");
  check_rejected({.network = {.loss = 30}}, "network.loss is 30, but must be from 0 to 1");
  check_rejected({.network = {.burst = 0}}, "network.burst is 0");
  check_rejected({.network = {.delay = -1}}, "network.delay is -1");
  check_rejected({.network = {.duplicates = 2}}, "network.duplicates is 2");
  check_rejected({.network = {.slow = {{.period = 0}}}}, "network.slow.period is 0");
  check_rejected({.network = {.partitions = {{.side = {3}}}}},
                 "side is 3, but must be from 0 to 2");
  check_rejected({.network = {.outages = {{.from = 5, .until = 4}}}}, "network.outages.until is 4");

  const daho::Graph ring = daho::Graph::ring(3);
  CHECK_THROWS_WITH(daho::Optimizer(ring, make_unweighted_cost, Eigen::VectorXd()),
                    ContainsSubstring("size of the start is 0"));
  CHECK_THROWS_WITH(daho::Optimizer(ring, make_unweighted_cost, (origin / 0.0).eval()),
                    ContainsSubstring("finite"));
  CHECK_THROWS_WITH(
      daho::Optimizer(ring, make_unweighted_cost, Eigen::VectorXd::Zero(std::int64_t{1} << 40)),
      ContainsSubstring("from 1 to 250000000"));
  CHECK_THROWS_WITH(make_ring_optimizer(make_unweighted_cost).parameters(3),
                    ContainsSubstring("robot is 3"));
  const auto make_nondeterministic_cost = [](int /*robot*/) {
    return [calls = 0](const Eigen::VectorXd&, Eigen::VectorXd&) mutable { return ++calls; };
  };
  CHECK_THROWS_WITH(make_ring_optimizer(make_nondeterministic_cost),
                    ContainsSubstring("sample(key)"));
}

TEST_CASE("a steady round of ADMM allocates nothing") {
  const daho::Options options{.threads = 1, .network = {.loss = GENERATE(0.0, 0.1)}};
  const Eigen::Index size_above_newton_limit =
      daho::Daho{}.parameters.deterministic.newton.max_size + 1;
  const auto make_cost = [](int robot) {
    return [robot](const Eigen::VectorXd& x, Eigen::VectorXd& gradient) {
      gradient = x.array() - robot;
      return gradient.squaredNorm() / 2;
    };
  };
  daho::Optimizer deterministic(daho::Graph::path(20), make_cost,
                                Eigen::VectorXd::Zero(size_above_newton_limit), options);
  daho::Optimizer sampled(daho::Graph::ring(4), support::make_noisy_cost, Eigen::VectorXf::Zero(2),
                          options);
  const auto run_rounds = [&](int count) {
    while (count-- > 0) deterministic.step(), sampled.step();
  };
  run_rounds(250);  // By then the vector pools have grown. Saving a reference point would allocate.
  CHECK(support::count_allocations([&] { run_rounds(100); }) == 0);
}
