// Loss of contact while a team of `daho::Robot`s is finishing, and after a crash.

#include <daho/daho.hpp>

#include "support/catch.hpp"
#include "support/in_memory_team.hpp"
#include "support/methods.hpp"
#include "support/quadratic_costs.hpp"
#include "support/temporary_directory.hpp"

namespace shutdown_test {

using Team = support::InMemoryTeam<Eigen::VectorXd>;

constexpr int max_rounds = 1200;

// Robot i's optimum is i + 1, so the team's is 2.5.
Team make_team(const daho::Daho& method) {
  const auto cost_of = [](int id) { return support::make_quadratic_cost(id, 1); };
  return {
      daho::Graph::path(4), cost_of, Eigen::VectorXd::Zero(1), {.max_rounds = max_rounds}, method};
}

// The exchanges after which a team without faults has converged.
int count_exchanges_to_convergence(const daho::Daho& method) {
  Team team = make_team(method);
  int exchange_count = 0;
  for (; !team.all_have_status(daho::Status::converged); ++exchange_count) REQUIRE(team.exchange());
  return exchange_count;
}

void check_team_answer(const Team& team) {
  CHECK(std::ranges::count(team.is_running, true) == 0);
  for (const auto& robot : team.robots) {
    CHECK(robot.status() == daho::Status::converged);
    CHECK(robot.parameters()[0] == Approx(2.5).epsilon(1e-7));
  }
}

const std::vector<std::function<bool(int, int)>> link_filters{
    [](int /*from*/, int to) { return to == 3; }, [](int from, int /*to*/) { return from == 3; },
    [](int from, int to) { return from == 0 || to == 0; },
    [](int from, int to) { return from + to == 3; }, [](int /*from*/, int /*to*/) { return true; }};

TEST_CASE("a burst of loss at any time near the end leaves every robot with the team's answer") {
  const daho::Daho method = support::make_daho(GENERATE(false, true));
  const int end = count_exchanges_to_convergence(method);
  const int filter_index = GENERATE(range(0, 5));
  const int duration = GENERATE(20, 150);
  for (int begin = std::max(end - 24, 0); begin <= end + 2; begin += 2) {
    CAPTURE(filter_index, duration, begin, end);
    Team team = make_team(method);
    team.run(begin);
    team.is_cut = link_filters[filter_index];
    team.run(duration);
    team.is_cut = nullptr;
    team.run();
    check_team_answer(team);
  }
}

TEST_CASE("robots that lose contact permanently after convergence keep the team's answer") {
  const daho::Daho method = support::make_daho(GENERATE(false, true));
  const int end = count_exchanges_to_convergence(method);
  const int filter_index = GENERATE(range(0, 5));
  // The root decides 3 exchanges before the others can know, since the path has that depth.
  for (int begin = end - 3; begin <= end + 1; ++begin) {
    CAPTURE(filter_index, begin, end);
    Team team = make_team(method);
    team.run(begin);
    team.is_cut = link_filters[filter_index];
    team.run();
    check_team_answer(team);
  }
}

TEST_CASE("survivors of a crash report partial, stop computing, and let the robot rejoin") {
  const daho::Daho method = support::make_daho(GENERATE(false, true));
  Team team = make_team(method);
  team.run(7);
  team.is_running[3] = false;
  team.run(300);
  const auto gradient_count = team.robots[0].progress().gradients;
  team.run(300);
  CHECK(team.robots[0].progress().gradients == gradient_count);
  for (int id = 0; id < 3; ++id) {
    CHECK(team.is_running[id]);
    CHECK(team.robots[id].status() == daho::Status::partial);
    CHECK(team.robots[id].parameters()[0] == Approx(2).epsilon(1e-7));
  }
  team.robots[3] = team.make_robot(3);
  team.is_running[3] = true;
  team.run();
  check_team_answer(team);
}

TEST_CASE("a robot restored to an earlier answer does not keep reporting it as converged") {
  const daho::Daho method = support::make_daho(GENERATE(false, true));
  const support::TemporaryDirectory directory;
  std::vector<support::QuadraticCost> costs{support::make_quadratic_cost(0, 1),
                                            support::make_quadratic_cost(1, 1),
                                            support::make_quadratic_cost(2, 1)};
  const auto cost_of = [&](int id) { return std::cref(costs[id]); };
  Team team(daho::Graph::path(3), cost_of, Eigen::VectorXd::Zero(1), {}, method);
  const auto run_without_shutdown = [&] {
    for (int exchange = 0; exchange < 300; ++exchange) {
      team.is_running.assign(3, true);
      team.exchange();
    }
  };
  run_without_shutdown();
  team.robots[2].save(directory / "robot");
  costs[0] = support::make_quadratic_cost(6, 1);
  team.robots[0].cost_changed();
  run_without_shutdown();
  team.robots[2].load(directory / "robot");
  run_without_shutdown();
  CHECK(team.all_have_status(daho::Status::converged));
  CHECK(team.robots[2].parameters()[0] == Approx(4).epsilon(1e-7));
}

}  // namespace shutdown_test
