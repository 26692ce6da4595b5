#include <algorithm>
#include <daho/daho.hpp>

#include "support/catch.hpp"
#include "support/quadratic_costs.hpp"
#include "support/temporary_directory.hpp"
#include "unit/three_robots.hpp"

namespace {

constexpr int star_size = 21;
constexpr int join_round = 100;

// The hub has `first_degree` links until `join_round`, and is then linked to all robots.
daho::ChangingGraph make_growing_star(int first_degree) {
  return {star_size, [first_degree](int round) {
            if (round >= join_round) return daho::Graph::star(star_size);
            return first_degree == 0 ? daho::Graph::from_edges(star_size, {})
                                     : daho::Graph::from_edges(star_size, {{0, 1}});
          }};
}

// The hub's optimum is 0, and that of each other robot is 1.
support::Problem make_star_problem() {
  support::Problem problem{"star", 1};
  for (int i = 0; i < star_size; ++i)
    problem.costs.emplace_back(support::make_quadratic_cost(i == 0 ? -1 : 0, 1));
  return problem;
}

double find_max_hub_value(three_robots::Optimizer optimizer) {
  double max_value = 0;
  for (int round = 0; round < 2 * join_round; ++round) {
    optimizer.step();
    max_value = std::max(max_value, optimizer.parameters(0)[0]);
  }
  return max_value;
}

}  // namespace

TEST_CASE("a hub that joins or gains links stays within the range of the robots' optima") {
  const daho::Dsgd method{.step_size = 0.1};
  const double max_value =
      GENERATE_REF(find_max_hub_value(three_robots::make_optimizer(
                       daho::Graph::star(star_size), make_star_problem(), method,
                       {.network = {.outages = {{0, 0, join_round}}}})),
                   find_max_hub_value(three_robots::make_optimizer(make_growing_star(0),
                                                                   make_star_problem(), method)),
                   find_max_hub_value(three_robots::make_optimizer(make_growing_star(1),
                                                                   make_star_problem(), method)));
  CHECK(max_value > 0.8);
  CHECK(max_value <= 1);
}

TEST_CASE("scaled mixing weights conserve the team's sum, also across a checkpoint") {
  const support::TemporaryDirectory directory;
  const auto graph = make_growing_star(GENERATE(0, 1));
  const auto problem = make_star_problem();
  CHECK(three_robots::compute_error_after(2000, graph, problem, daho::Dsgt{.step_size = 0.1}) <
        1e-10);

  auto saved = three_robots::make_optimizer(graph, problem, daho::Nids{.step_size = 0.1});
  for (int round = 0; round < join_round + 2; ++round) saved.step();
  saved.save(directory / "state");
  auto loaded = three_robots::make_optimizer(graph, problem, daho::Nids{.step_size = 0.1});
  loaded.load(directory / "state");
  const auto result = three_robots::run_until_round(3000, std::move(loaded));
  CHECK(support::compute_max_error(result.parameters, problem.compute_optimum()) < 1e-10);
}
