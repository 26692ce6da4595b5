#include <cstdlib>
#include <fstream>
#include <sstream>

#include "pursuit/ppo.hpp"
#include "support/catch.hpp"

namespace experiments {
namespace {

using pursuit::Action;
using pursuit::WorldState;

WorldState read_state(std::istream& row) {
  WorldState state;
  for (int agent = 0; agent < pursuit::agent_count; ++agent) {
    row >> state.position(0, agent) >> state.position(1, agent) >> state.velocity(0, agent) >>
        state.velocity(1, agent);
  }
  return state;
}

TEST_CASE("the world matches steps recorded from the original") {
  const char* data = std::getenv("DAHO_DATA_DIR");
  if (data == nullptr) SKIP("DAHO_DATA_DIR is not set");
  std::ifstream file(std::string(data) + "/pursuit/transitions.csv");
  std::string line;
  std::getline(file, line);
  int step_count = 0;
  for (; std::getline(file, line); ++step_count) {
    std::replace(line.begin(), line.end(), ',', ' ');
    std::istringstream row(line);
    int episode = 0;
    int step = 0;
    row >> episode >> step;
    CAPTURE(episode, step);
    WorldState state = read_state(row);
    std::array<Action, pursuit::agent_count> actions;
    for (Action& action : actions) {
      for (double& value : action) row >> value;
    }
    const WorldState next = read_state(row);
    double reward = 0;
    REQUIRE(row >> reward);

    CHECK((state.compute_prey_action() - actions[pursuit::prey_index]).norm() < 1e-9);
    state.step({actions[0], actions[1], actions[2]});
    CHECK((state.position - next.position).norm() < 1e-9);
    CHECK((state.velocity - next.velocity).norm() < 1e-9);
    CHECK_THAT(state.compute_reward(), WithinAbs(reward, 1e-9));
  }
  CHECK(step_count == 200);
}

TEST_CASE("a step in open space matches its closed form") {
  WorldState state;
  state.position << 0.2, 5, -5, 0.5, 0, 0, 0, -0.15;
  state.velocity.setZero();
  state.step({Action(9, 2, 0.5, 0, -1), Action::Zero(), Action::Zero()});
  // Predator 0 has force 3 (1 - 0.5, 0). The prey flees from it with force 4 (1, -0.5).
  pursuit::Observation expected;
  expected << 0.15, 0, 0.215, 0, 4.785, 0, -5.215, 0, 0.325, -0.17, 0.4, -0.2;
  CHECK((state.get_observation(0) - expected).norm() < 1e-12);

  state.position << 0.1, 3, -4, 0, 0, 0, 0, 0;
  CHECK(state.compute_reward() == Approx(10 - 0.1 * 7.1));
}

TEST_CASE("each predator acts with its own parameters, and gets discounted returns") {
  pursuit::BatchedEnvironment environment(1);
  std::vector<Eigen::VectorXf> team(3, 0 * environment.get_policy().make_initial_parameters(1));
  team[1][environment.get_policy().actor.size() - 4] = 10;  // the bias of "right"
  environment.collect_rollouts(0, team);
  CHECK_THAT(environment.get_rollouts(0).actions.col(1).mean(), WithinAbs(0, 0.1));
  CHECK_THAT(environment.get_rollouts(1).actions.col(1).mean(), WithinAbs(10, 0.1));
  CHECK_THAT(environment.get_rollouts(2).actions.array().square().mean(), WithinAbs(0.5, 0.05));

  double undiscounted = 0;
  double discounted = 0;
  for (int step = 0; step < 50; ++step) {
    undiscounted += environment.get_state(3, step + 1).compute_reward();
    discounted += std::pow(0.99, step) * environment.get_state(3, step + 1).compute_reward();
  }
  CHECK(environment.get_rewards()[3] == Approx(3 * undiscounted));
  CHECK(environment.get_rollouts(2).reward_to_go[3] == Approx(discounted));
}

TEST_CASE("the PPO cost is the clipped objective plus the squared error, with its gradient") {
  pursuit::BatchedEnvironment environment(2);
  const auto& [actor, critic] = environment.get_policy();
  const Eigen::VectorXf start = environment.get_policy().make_initial_parameters(2);
  environment.collect_rollouts(0, {&start, 1});
  pursuit::PpoCost cost(environment, 1, 100, false);
  cost.begin_round(0, start);
  const pursuit::PpoCost::Batch* batch = cost.sample(7);

  const auto compute_residuals = [&, &net = actor](const Eigen::VectorXf& x) {
    Eigen::MatrixXf out(100, 5);
    net.predict(x.head(net.size()), batch->observations, out);
    return Eigen::ArrayXXd((out - batch->actions).cast<double>());
  };
  const auto compute_ratios = [&](const Eigen::VectorXf& x) {
    return Eigen::ArrayXd(
        (compute_residuals(start).square() - compute_residuals(x).square()).rowwise().sum().exp());
  };
  const auto compute_expected = [&, &net = critic](const Eigen::VectorXf& x) {
    const Eigen::ArrayXd ratio = compute_ratios(x);
    const Eigen::ArrayXd advantage = batch->advantage.cast<double>();
    Eigen::VectorXf values(100);
    net.predict(x.tail(net.size()), batch->observations, values);
    return (values.array() - batch->reward_to_go).cast<double>().square().mean() -
           (ratio * advantage).min(ratio.max(0.8).min(1.2) * advantage).mean();
  };

  Eigen::VectorXf x = start;
  x.segment(actor.size() - 5, 5).array() += 0.1F;
  REQUIRE((compute_ratios(x) > 1.2).any());
  REQUIRE((compute_ratios(x) < 0.8).any());
  Eigen::VectorXf gradient(x.size());
  CHECK(cost(x, gradient, batch) == Approx(compute_expected(x)));
  for (const Eigen::Index i : {actor.size() - 5, actor.size() - 2, x.size() - 1}) {
    const Eigen::VectorXf step = 1e-3F * Eigen::VectorXf::Unit(x.size(), i);
    const double derivative = (compute_expected(x + step) - compute_expected(x - step)) / 2e-3;
    CHECK(gradient[i] == Approx(derivative).epsilon(0.01).margin(5e-3));
  }
}

}  // namespace
}  // namespace experiments
