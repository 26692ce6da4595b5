#include "pursuit/environment.hpp"

#include <cmath>
#include <numeric>

namespace pursuit {

void BatchedEnvironment::collect_rollouts(int round, std::span<const Eigen::VectorXf> parameters) {
  daho::Random random(daho::hash_combine(seed_, round));
  for (int episode = 0; episode < episodes_per_round; ++episode) {
    states_[episode] = WorldState::make_random(random);
  }
  for (int step = 0; step < steps_per_episode; ++step) {
    for (int predator = 0; predator < predator_count; ++predator) {
      sample_actions(predator, step, parameters[predator % parameters.size()], random);
    }
    for (int row = step * episodes_per_round; row < (step + 1) * episodes_per_round; ++row) {
      std::array<Action, predator_count> actions;
      for (int predator = 0; predator < predator_count; ++predator) {
        actions[predator] = rollouts_[predator].actions.row(row).cast<double>();
      }
      states_[row + episodes_per_round] = states_[row];
      states_[row + episodes_per_round].step(actions);
    }
  }
  compute_returns();
  if (reward_history_.size() == score_window) reward_history_.erase(reward_history_.begin());
  reward_history_.push_back(rewards_.mean());
}

double BatchedEnvironment::get_mean_reward() const {
  return std::accumulate(reward_history_.begin(), reward_history_.end(), 0.0) /
         static_cast<double>(reward_history_.size());
}

void BatchedEnvironment::sample_actions(int predator, int step, const Eigen::VectorXf& x,
                                        daho::Random& random) {
  RolloutBuffer& rollouts = rollouts_[predator];
  const int first = step * episodes_per_round;
  for (int row = first; row < first + episodes_per_round; ++row) {
    rollouts.observations.row(row) = states_[row].get_observation(predator).cast<float>();
  }
  policy_.actor.predict(x.head(policy_.actor.size()),
                        rollouts.observations.middleRows(first, episodes_per_round),
                        rollouts.actions.middleRows(first, episodes_per_round));
  for (int row = first; row < first + episodes_per_round; ++row) {
    rollouts.log_density[row] = 0;
    for (float& action : rollouts.actions.row(row)) {
      const auto noise = static_cast<float>(random.normal());
      action += std::sqrt(Policy::variance) * noise;
      rollouts.log_density[row] -= noise * noise / 2;
    }
  }
}

void BatchedEnvironment::compute_returns() {
  constexpr double discount = 0.99;  // gamma, for each step
  rewards_.setZero();
  for (int episode = 0; episode < episodes_per_round; ++episode) {
    double discounted_return = 0;
    for (int step = steps_per_episode - 1; step >= 0; --step) {
      const double reward = get_state(episode, step + 1).compute_reward();
      rewards_[episode] += predator_count * reward;
      discounted_return = reward + discount * discounted_return;
      for (RolloutBuffer& rollouts : rollouts_) {
        rollouts.reward_to_go[step * episodes_per_round + episode] =
            static_cast<float>(discounted_return);
      }
    }
  }
}

}  // namespace pursuit
