#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "pursuit/policy.hpp"
#include "pursuit/world_state.hpp"

namespace pursuit {

inline constexpr int episodes_per_round = 14;
inline constexpr int steps_per_episode = 50;
/// For each predator.
inline constexpr int samples_per_round = episodes_per_round * steps_per_episode;
inline constexpr std::size_t score_window = 10;  ///< rounds in the moving average of the score

/// One predator's samples from a round. Row `step * episodes_per_round + episode` is one step.
struct RolloutBuffer {
  Eigen::MatrixXf observations{samples_per_round, Observation::SizeAtCompileTime};
  Eigen::MatrixXf actions{samples_per_round, Action::SizeAtCompileTime};
  Eigen::VectorXf log_density{samples_per_round};  ///< of each action, up to a constant
  Eigen::VectorXf reward_to_go{samples_per_round};
};

/// The environment that the predators share. It steps all episodes of a round in lockstep.
class BatchedEnvironment {
 public:
  explicit BatchedEnvironment(std::uint64_t seed) : seed_(seed) {}

  /// Runs a round's episodes, with one parameter vector for each predator or one for all.
  void collect_rollouts(int round, std::span<const Eigen::VectorXf> parameters);

  [[nodiscard]] const Policy& get_policy() const { return policy_; }
  [[nodiscard]] const RolloutBuffer& get_rollouts(int predator) const {
    return rollouts_[predator];
  }

  /// An episode of the last round after `step` steps.
  [[nodiscard]] const WorldState& get_state(int episode, int step) const {
    return states_[step * episodes_per_round + episode];
  }

  /// The reward of each episode of the last round, summed over the predators.
  [[nodiscard]] const Eigen::Array<double, episodes_per_round, 1>& get_rewards() const {
    return rewards_;
  }

  /// The mean of `get_rewards()` over the last `score_window` rounds.
  [[nodiscard]] double get_mean_reward() const;

  /// Episodes restart in each round, so only the score's history is saved.
  void visit(auto& v) { v(reward_history_); }

 private:
  void sample_actions(int predator, int step, const Eigen::VectorXf& x, daho::Random& random);
  void compute_returns();

  std::uint64_t seed_;
  Policy policy_;
  std::vector<WorldState> states_ = std::vector<WorldState>(samples_per_round + episodes_per_round);
  std::array<RolloutBuffer, predator_count> rollouts_;
  Eigen::Array<double, episodes_per_round, 1> rewards_;
  std::vector<double> reward_history_;
};

}  // namespace pursuit
