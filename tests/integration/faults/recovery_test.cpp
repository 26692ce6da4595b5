// Default DAHO under faults, against true optima.

#include <daho/daho.hpp>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/fault_scenario.hpp"
#include "support/methods.hpp"
#include "support/problems.hpp"

namespace {

auto run_to_end(const auto& graph, const support::Problem& problem, const daho::Options& options) {
  daho::Optimizer optimizer(graph, problem, problem.get_start(), options,
                            support::make_daho(GENERATE(false, true)));
  while (optimizer.step()) continue;
  return optimizer.result();
}

void check_fault_scenarios(int first_seed, int last_seed) {
  const daho::Daho method = support::make_daho(GENERATE(false, true));
  for (int seed = first_seed; seed <= last_seed; ++seed) {
    const std::string failure = support::RandomFaultScenario(seed).run_and_get_error(method);
    CAPTURE(seed, failure);
    CHECK(failure.empty());
  }
}

}  // namespace

TEST_CASE("random fault scenarios end at the optimum of the robots present") {
  check_fault_scenarios(1, 25);
}
TEST_CASE("a thousand random fault scenarios end at the optimum", "[.thousand]") {
  check_fault_scenarios(1, 1000);
}

TEST_CASE("loss and delay lead to the true optimum") {
  const auto network = GENERATE(daho::Network{.loss = 0.3}, daho::Network{.delay = 5});
  for (const support::Problem& problem : support::make_standard_problems(6)) {
    CAPTURE(problem.name, network.loss);
    const auto result = run_to_end(daho::Graph::ring(6), problem, {.seed = 1, .network = network});
    CHECK(result.status == daho::Status::converged);
    CHECK(support::compute_max_error(result.parameters, problem.compute_optimum()) < 1e-6);
  }
}

TEST_CASE("an isolated robot minimizes its local cost") {
  const support::Problem problem = support::make_diagonal_problem(4);
  const auto single_robot = run_to_end(daho::Graph::ring(1), problem, {});
  CHECK(single_robot.status == daho::Status::converged);
  CHECK(single_robot.mean.isApprox(problem.compute_optimum({0}), 1e-7));

  const auto result = GENERATE(false, true)
                          ? run_to_end(daho::Graph::from_edges(4, {}), problem, {})
                          : run_to_end(daho::Graph::ring(4), problem, {.network = {.loss = 1}});
  CHECK(result.status == daho::Status::partial);
  CHECK(result.counted == 1);
  for (int robot = 0; robot < 4; ++robot) {
    CHECK(result.parameters[robot].isApprox(problem.compute_optimum({robot}), 1e-7));
  }
}

TEST_CASE("a team that splits and merges is at the optimum of those present, and counts them") {
  const support::Problem problem = support::make_diagonal_problem(5);
  const daho::Options options{
      .network = {.partitions = {{.side = {0, 1}, .from = 10, .until = 1000}}}};
  daho::Optimizer optimizer(daho::Graph::ring(5), problem, problem.get_start(), options);
  while (optimizer.progress().round < 1000) REQUIRE(optimizer.step());
  CHECK(optimizer.parameters(0).isApprox(problem.compute_optimum({0, 1}), 1e-7));
  CHECK(optimizer.parameters(4).isApprox(problem.compute_optimum({2, 3, 4}), 1e-7));
  CHECK_THAT(optimizer.result().report(), ContainsSubstring("3 of 5 robots"));
  while (optimizer.step()) continue;
  CHECK(optimizer.status() == daho::Status::converged);
  CHECK(optimizer.result().counted == 5);
  CHECK(support::compute_max_error(optimizer.result().parameters, problem.compute_optimum()) <
        1e-7);
}

TEST_CASE("a robot that crashes is excluded from the answer") {
  const support::Problem problem = support::make_diagonal_problem(5);
  const auto result = run_to_end(daho::Graph::ring(5), problem,
                                 {.network = {.outages = {{.robot = 0, .from = 15}}}});
  CHECK(result.status == daho::Status::partial);
  CHECK(result.counted == 4);
  CHECK(result.mean.isApprox(problem.compute_optimum({1, 2, 3, 4}), 1e-7));
}

TEST_CASE("a crash after long outages is detected as soon as the timeout allows") {
  const support::Problem problem = support::make_diagonal_problem(5);
  daho::Options options;
  const int crash_round = 8012;
  if (GENERATE(false, true)) {
    options.network.outages = {{2, 10, 8000, true}};
  } else {  // These raise the timeout to over 1000 rounds, and the rounds after them lower it.
    options.network.partitions = {{{2}, 10, 1000}, {{2}, 1010, 2000}, {{2}, 2010, 3000}};
  }
  options.network.outages.push_back({.robot = 2, .from = crash_round});
  daho::Optimizer optimizer(daho::Graph::ring(5), problem, problem.get_start(), options);
  while (optimizer.progress().round < crash_round + 800) optimizer.step();
  CHECK(optimizer.status() == daho::Status::partial);
  CHECK(optimizer.result().mean.isApprox(problem.compute_optimum({0, 1, 3, 4}), 1e-7));
}

TEST_CASE("links that are up for 30 rounds and down for 30 give the whole team's optimum") {
  const support::Problem problem = support::make_diagonal_problem(4);
  const daho::ChangingGraph graph(4, [](int round) {
    return round / 30 % 2 == 0 ? daho::Graph::from_edges(4, {{0, 1}, {2, 3}})
                               : daho::Graph::from_edges(4, {{1, 2}, {3, 0}});
  });
  const auto result = run_to_end(graph, problem, {});
  CHECK(result.status == daho::Status::converged);
  CHECK(support::compute_max_error(result.parameters, problem.compute_optimum()) < 1e-6);
}

TEST_CASE("a method without fault tolerance rejects a faulty network") {
  const support::Problem problem = support::make_diagonal_problem(4);
  CHECK_THROWS_WITH(daho::solve(daho::Graph::ring(4), problem, problem.get_start(),
                                {.network = {.loss = 0.1}}, daho::Nids{}),
                    ContainsSubstring("options.network"));
}
