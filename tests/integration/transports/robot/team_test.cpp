#include <daho/daho.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/in_memory_team.hpp"
#include "support/methods.hpp"
#include "support/problems.hpp"
#include "support/quadratic_costs.hpp"
#include "support/temporary_directory.hpp"

namespace {

const support::Problem team_problem = support::make_least_squares_problem(6);

support::InMemoryTeam<Eigen::VectorXd> make_deterministic_team(bool is_admm_only,
                                                               const daho::Options& options = {}) {
  return {daho::Graph::ring(6), team_problem, team_problem.get_start(), options,
          support::make_daho(is_admm_only)};
}

support::InMemoryTeam<Eigen::VectorXf> make_sampled_team(const daho::Options& options = {}) {
  return {daho::Graph::path(4), support::make_noisy_cost, Eigen::VectorXf::Zero(2), options};
}

void check_at_optimum(const support::InMemoryTeam<Eigen::VectorXd>& team) {
  CHECK(std::ranges::count(team.is_running, true) == 0);
  CHECK(team.all_have_status(daho::Status::converged));
  CHECK(support::compute_max_error(team.get_parameters(), team_problem.compute_optimum()) < 1e-7);
  for (const auto& robot : team.robots) CHECK(robot.receipts()[daho::Receipt::invalid] == 0);
}

}  // namespace

TEST_CASE("robots on a reliable transport match the simulator's answers and counts exactly") {
  const daho::Options options{.max_rounds = 50, .seed = 9};
  auto team = make_sampled_team(options);
  daho::Optimizer simulator(team.graph, support::make_noisy_cost, Eigen::VectorXf::Zero(2),
                            options);
  while (simulator.step()) continue;
  team.run(50);
  CHECK(team.all_have_status(daho::Status::max_rounds));
  daho::Progress total;
  for (const auto& robot : team.robots) {
    total.bytes += robot.progress().bytes;
    total.gradients += robot.progress().gradients;
    CHECK(robot.receipts().dropped() == 0);
  }
  CHECK(total.bytes == simulator.progress().bytes);
  CHECK(total.gradients == simulator.progress().gradients);
  team.run(2);
  CHECK(std::ranges::count(team.is_running, true) == 0);
  CHECK(team.get_parameters() == simulator.result().parameters);
}

TEST_CASE("a message that arrives before its round is kept and used") {
  const bool is_admm_only = GENERATE(false, true);
  auto synchronous = make_deterministic_team(is_admm_only);
  auto early = make_deterministic_team(is_admm_only);
  synchronous.run(30);
  // Each robot sends immediately after its step, before the robots with higher ids have stepped.
  const auto send_from = [&](int id) {
    for (const int to : early.graph.neighbours(id))
      early.send(to, early.robots[id].message_for(to));
  };
  for (int id = 0; id < 6; ++id) send_from(id);
  for (int step_index = 0; step_index < 30 * 6; ++step_index) {
    REQUIRE(early.robots[step_index % 6].ready());
    early.robots[step_index % 6].step();
    send_from(step_index % 6);
  }
  CHECK(early.get_parameters() == synchronous.get_parameters());
}

TEST_CASE("robots that stop as soon as step returns false all end at the optimum") {
  const bool is_admm_only = GENERATE(false, true);
  for (std::uint64_t seed = 1; seed <= 6; ++seed) {
    CAPTURE(seed);
    auto team = make_deterministic_team(is_admm_only);
    team.random = daho::Random(seed);
    team.loss = seed == 1 ? 0 : 0.3;
    team.delay = seed > 3 ? 4 : 0;
    team.run();
    check_at_optimum(team);
  }
}

TEST_CASE("a neighbour that has shut down is not treated as crashed") {
  const bool is_admm_only = GENERATE(false, true);
  auto team = make_deterministic_team(is_admm_only);
  while (!team.all_have_status(daho::Status::converged)) REQUIRE(team.exchange());
  team.run(1);
  team.loss = 1;  // Each knows that the others have finished, but no acknowledgement arrives.
  team.run(50);
  CHECK(std::ranges::count(team.is_running, true) > 0);
  team.run(100);
  check_at_optimum(team);
}

TEST_CASE("a restarted robot's messages are not dropped as stale") {
  const bool is_admm_only = GENERATE(false, true);
  const support::TemporaryDirectory directory;
  const bool resumes = GENERATE(false, true);
  const int outage_length = GENERATE(0, 3, 80);
  CAPTURE(resumes, outage_length);
  auto team = make_deterministic_team(is_admm_only);
  team.run(is_admm_only ? 20 : 5);  // The Newton method finishes in about 20 exchanges.
  team.robots[2].save(directory / "robot");
  team.run(is_admm_only ? 30 : 7);
  team.is_running[2] = false;
  team.run(outage_length);
  team.robots[2] = team.make_robot(2);
  if (resumes) team.robots[2].load(directory / "robot");
  team.is_running[2] = true;
  team.run();
  check_at_optimum(team);
  CHECK(team.robots[1].receipts()[daho::Receipt::stale] <= 1);  // Before it had received any.
}

TEST_CASE("a root that restarts early distinguishes its old waves from its new ones") {
  const bool is_admm_only = GENERATE(false, true);
  for (int restart_round = 1; restart_round <= 16; ++restart_round) {
    for (int isolated_steps = 0; isolated_steps <= 3; ++isolated_steps) {
      CAPTURE(restart_round, isolated_steps);
      auto team = make_deterministic_team(is_admm_only);
      team.run(restart_round);
      team.robots[0] = team.make_robot(0);
      for (int k = 0; k < isolated_steps; ++k) team.robots[0].step();  // Its links are not up yet.
      team.run(1500);
      check_at_optimum(team);
    }
  }
}

TEST_CASE("robots whose teammate has crashed end as partial, at their own optimum") {
  const bool is_admm_only = GENERATE(false, true);
  auto team = make_deterministic_team(is_admm_only, {.max_rounds = 1500});
  team.run(is_admm_only ? 20 : 7);
  team.is_running[5] = false;
  team.run();
  team.robots.pop_back();
  CHECK(team.all_have_status(daho::Status::partial));
  CHECK(team.robots[0].progress().counted == 5);
  CHECK(support::compute_max_error(team.get_parameters(),
                                   team_problem.compute_optimum({0, 1, 2, 3, 4})) < 1e-7);
}

TEST_CASE("the first robot to stop ends the run for the team") {
  auto team = make_sampled_team();
  const bool uses_observer = GENERATE(false, true);
  daho::Options options{.max_rounds = uses_observer ? 100 : 10};
  if (uses_observer)
    options.observer = [](const daho::Progress& progress) { return progress.round < 10; };
  team.robots[0] =
      daho::Robot(0, 4, support::make_noisy_cost(0), Eigen::VectorXf::Zero(2), options);
  team.run(20);
  CHECK(std::ranges::count(team.is_running, true) == 0);
  CHECK(team.all_have_status(uses_observer ? daho::Status::stopped : daho::Status::max_rounds));
}

TEST_CASE("a team of robots resumed from checkpoints is bit-identical to an uninterrupted one") {
  const support::TemporaryDirectory directory;
  auto uninterrupted = make_sampled_team();
  auto resumed = make_sampled_team();
  uninterrupted.delay = resumed.delay = 2;
  uninterrupted.run(30);
  for (int round = 0; round < 30; round += 3) {
    for (int id = 0; id < 4; ++id) {
      resumed.robots[id].save(directory / "robot", "note");
      resumed.robots[id] = resumed.make_robot(id);
      REQUIRE(resumed.robots[id].load(directory / "robot") == "note");
    }
    resumed.run(3);
  }
  CHECK(resumed.get_parameters() == uninterrupted.get_parameters());
  CHECK_THROWS_WITH(resumed.robots[0].load(directory / "robot"),
                    ContainsSubstring("robot is 3, not 0"));
}

TEST_CASE("a robot's changed cost takes a finished team to the new optimum") {
  std::vector<support::QuadraticCost> costs{support::make_quadratic_cost(0),
                                            support::make_quadratic_cost(1),
                                            support::make_quadratic_cost(2)};
  const auto cost_of = [&](int id) { return support::Problem::Cost(std::cref(costs[id])); };
  support::InMemoryTeam<Eigen::VectorXd> team(daho::Graph::path(3), cost_of,
                                              Eigen::VectorXd::Zero(3));
  while (!team.all_have_status(daho::Status::converged)) REQUIRE(team.exchange());
  costs[0] = support::make_quadratic_cost(6);
  team.robots[0].cost_changed();
  CHECK(team.robots[0].status() == daho::Status::running);
  for (int round = 0; round < 1000; ++round) {
    team.is_running.assign(3, true);  // Robots whose costs may change keep running.
    team.exchange();
  }
  CHECK(team.all_have_status(daho::Status::converged));
  CHECK(support::compute_max_error(team.get_parameters(), support::make_quadratic_cost(3).center) <
        1e-7);
}

TEST_CASE("a robot allocates nothing in a steady round of ADMM") {
  const auto cost_of = [](int id) { return support::make_quadratic_cost(id); };
  support::InMemoryTeam<Eigen::VectorXd> deterministic_team(
      daho::Graph::path(20), cost_of, Eigen::VectorXd::Zero(3), {}, support::make_daho(true));
  auto sampled_team = make_sampled_team();
  deterministic_team.run(150);
  sampled_team.run(150);
  CHECK(support::count_allocations([&] { deterministic_team.run(30), sampled_team.run(30); }) == 0);
  CHECK(deterministic_team.robots[0].progress().round == 180);
}

TEST_CASE("a method whose rounds take several exchanges is bit-identical to the simulator") {
  const daho::Options options{.max_rounds = 10};
  const daho::Graph ring = daho::Graph::ring(6);
  support::InMemoryTeam<Eigen::VectorXd> team(ring, team_problem, team_problem.get_start(), options,
                                              daho::DlasRFtc{});
  team.run();
  const auto result =
      daho::solve(ring, team_problem, team_problem.get_start(), options, daho::DlasRFtc{});
  CHECK(result.exchanges > 2 * result.rounds);
  CHECK(team.get_parameters() == result.parameters);
}
