// `daho::Robot`s at unequal rates, with jitter, latency and bursts of loss, against true optima.

#include <daho/daho.hpp>

#include "support/asynchronous_team.hpp"
#include "support/catch.hpp"
#include "support/methods.hpp"
#include "support/problems.hpp"
#include "support/sampled_regression.hpp"

namespace asynchronous_test {

struct Scenario {
  daho::Graph graph;
  support::TransportSettings transport;
};

Scenario draw_scenario(std::uint64_t seed) {
  daho::Random random(daho::hash_combine(seed));
  // Half of the scenarios lack each kind of fault.
  const auto draw_fault = [&](double max) { return random.below(2) * random.uniform(0, max); };
  const int robot_count = 3 + random.below(5);
  support::TransportSettings transport{.step_times = {},
                                       .receive_timeout = draw_fault(50),
                                       .latency = 1 + draw_fault(30),
                                       .jitter = draw_fault(0.5),
                                       .loss = draw_fault(0.1),
                                       .burst_time = 5 + draw_fault(400),
                                       .seed = seed};
  for (int id = 0; id < robot_count; ++id) transport.step_times.push_back(10 + draw_fault(10));
  transport.step_times[random.below(robot_count)] += draw_fault(150);
  return {daho::Graph::random(robot_count, draw_fault(0.6), seed), transport};
}

// Runs a team to its end, and returns its answers.
template <class V>
std::vector<V> run_team(const Scenario& scenario, const auto& cost_of, const V& start,
                        int max_rounds, daho::Status expected_status,
                        const daho::Daho& method = {}) {
  const int robot_count = scenario.graph.size();
  std::vector<daho::Robot<V>> robots;
  for (int id = 0; id < robot_count; ++id) {
    robots.emplace_back(id, robot_count, cost_of(id), start,
                        daho::Options{.max_rounds = max_rounds}, method);
  }
  support::AsynchronousTeam team(scenario.graph, std::move(robots), scenario.transport);
  team.run();
  std::vector<V> answers;
  for (const auto& robot : team.get_robots()) {
    CHECK(robot.status() == expected_status);
    answers.push_back(robot.parameters());
  }
  return answers;
}

void check_deterministic_scenarios(int last_seed) {
  const daho::Daho method = support::make_daho(GENERATE(false, true));
  for (int seed = 1; seed <= last_seed; ++seed) {
    CAPTURE(seed);
    const Scenario scenario = draw_scenario(seed);
    const support::Problem problem = support::make_least_squares_problem(scenario.graph.size(), 12);
    const auto answers =
        run_team(scenario, problem, problem.get_start(), 60'000, daho::Status::converged, method);
    CHECK(support::compute_max_error(answers, problem.compute_optimum()) < 1e-6);
  }
}

void check_sampled_scenarios(int last_seed) {
  for (int seed = 1; seed <= last_seed; ++seed) {
    CAPTURE(seed);
    const Scenario scenario = draw_scenario(seed);
    const sampled::Regression problem(scenario.graph.size(), 1, seed);
    const Eigen::VectorXf start = Eigen::VectorXf::Zero(sampled::Regression::dimension);
    // Each robot's local optimum has a relative error of about 0.3.
    CHECK(problem.compute_error(
              run_team(scenario, problem, start, 12'000, daho::Status::max_rounds)) < 0.03);
  }
}

TEST_CASE("asynchronous robots converge on deterministic costs") {
  check_deterministic_scenarios(12);
}

TEST_CASE("asynchronous robots reach the optimum of sampled costs") { check_sampled_scenarios(8); }

TEST_CASE("asynchronous robots reach the optimum in 300 scenarios of each kind", "[.wide]") {
  check_deterministic_scenarios(300);
  check_sampled_scenarios(300);
}

TEST_CASE("one slow robot does not hold a sampled team at its start, whatever its period") {
  const int period = GENERATE(9, 13, 14, 17, 25);
  CAPTURE(period);
  const Scenario scenario{daho::Graph::ring(4), {.step_times = {1, 1, 1, 1.0 * period}}};
  const sampled::Regression problem(4, 1, 1);
  const Eigen::VectorXf start = Eigen::VectorXf::Zero(sampled::Regression::dimension);
  CHECK(problem.compute_error(
            run_team(scenario, problem, start, 400 * period, daho::Status::max_rounds)) < 0.03);
}

}  // namespace asynchronous_test
