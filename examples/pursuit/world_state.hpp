#pragma once

#include <Eigen/Core>
#include <array>
#include <daho/core/random.hpp>

namespace pursuit {

inline constexpr int predator_count = 3;
inline constexpr int prey_index = predator_count;  ///< among the agents
inline constexpr int agent_count = predator_count + 1;

/// An agent's physical parameters.
struct AgentDynamics {
  double radius;
  double acceleration;
  double max_speed;
};

constexpr AgentDynamics get_dynamics(int agent) {
  return agent == prey_index ? AgentDynamics{.radius = 0.05, .acceleration = 4, .max_speed = 1.3}
                             : AgentDynamics{.radius = 0.075, .acceleration = 3, .max_speed = 1};
}

inline constexpr double obstacle_radius = 0.2;
inline constexpr std::array<std::array<double, 2>, 8> obstacles{{{-1.2, -0.6},
                                                                 {0.1, -1.1},
                                                                 {-0.3, 0.4},
                                                                 {0.9, 0.75},
                                                                 {-0.9, 1.2},
                                                                 {-0.1, 1.3},
                                                                 {-1.2, 0},
                                                                 {1.3, 0}}};

/// Unused, right, left, up and down; each is clipped to [0, 1].
using Action = Eigen::Matrix<double, 1, 5>;
using Observation = Eigen::Matrix<double, 1, 12>;

/// Three predators and a prey among obstacles: PettingZoo's `simple_tag`, as DiNNO changed it.
struct WorldState {
  Eigen::Matrix<double, 2, agent_count> position;
  Eigen::Matrix<double, 2, agent_count> velocity;

  /// All agents at rest, uniform in [-1, 1]².
  static WorldState make_random(daho::Random& random);

  /// A predator's velocity and position, the others' relative positions, and the prey's velocity.
  [[nodiscard]] Observation get_observation(int predator) const;

  /// The prey's action: straight away from the nearest predator, but not outward at the boundary.
  [[nodiscard]] Action compute_prey_action() const;

  /// Advances one time step, with the action of `compute_prey_action` for the prey.
  void step(const std::array<Action, predator_count>& actions);

  [[nodiscard]] bool touches_prey(int predator) const;

  /// Each predator's reward for the last step.
  [[nodiscard]] double compute_reward() const;
};

}  // namespace pursuit
