#include "pursuit/world_state.hpp"

#include <algorithm>
#include <cmath>

namespace pursuit {
namespace {

// The constants of DiNNO's version of simple_tag. All masses are 1.
constexpr double time_step = 0.1;
constexpr double velocity_retention = 0.75;  // 1 - damping, for each step
constexpr double contact_stiffness = 100;    // force for each unit of penetration
constexpr double contact_margin = 0.001;     // length scale of the softplus of the penetration
constexpr double prey_boundary = 1.2;        // The prey does not accelerate outward past it.
constexpr double distance_penalty = 0.1;     // for each unit of a predator's distance to the prey
constexpr double capture_reward = 10;        // for each predator that touches the prey

// The force on a body at `offset` from another, which it would touch at distance
// `contact_distance`.
Eigen::Vector2d compute_contact_force(const Eigen::Vector2d& offset, double contact_distance) {
  constexpr double cutoff = 40 * contact_margin;  // Further out, the force is below 1e-18.
  const double squared_distance = offset.squaredNorm();
  if (squared_distance > (contact_distance + cutoff) * (contact_distance + cutoff) ||
      squared_distance == 0)
    return {0, 0};
  const double distance = std::sqrt(squared_distance);
  const double scaled_penetration = (contact_distance - distance) / contact_margin;
  const double softplus =
      std::max(scaled_penetration, 0.0) + std::log1p(std::exp(-std::abs(scaled_penetration)));
  return contact_stiffness * contact_margin * softplus * offset / distance;
}

}  // namespace

WorldState WorldState::make_random(daho::Random& random) {
  WorldState state;
  for (double& coordinate : state.position.reshaped()) coordinate = random.uniform(-1, 1);
  state.velocity.setZero();
  return state;
}

Observation WorldState::get_observation(int predator) const {
  Eigen::Matrix<double, 2, 6> observation;
  int column = 0;
  observation.col(column++) = velocity.col(predator);
  observation.col(column++) = position.col(predator);
  for (int other = 0; other < agent_count; ++other) {
    if (other != predator) observation.col(column++) = position.col(other) - position.col(predator);
  }
  observation.col(column) = velocity.col(prey_index);
  return Observation(observation.data());
}

Action WorldState::compute_prey_action() const {
  Eigen::Index nearest = 0;
  (position.leftCols<predator_count>().colwise() - position.col(prey_index))
      .colwise()
      .squaredNorm()
      .minCoeff(&nearest);
  const Eigen::Vector2d escape_direction = position.col(prey_index) - position.col(nearest);
  Action action = Action::Zero();
  for (int axis = 0; axis < 2; ++axis) {
    const bool is_positive = escape_direction[axis] > 0;
    const double outward_position =
        is_positive ? position(axis, prey_index) : -position(axis, prey_index);
    if (escape_direction[axis] == 0 || outward_position >= prey_boundary) continue;
    action[2 * axis + (is_positive ? 1 : 2)] =
        std::abs(escape_direction[axis]) / escape_direction.cwiseAbs().maxCoeff();
  }
  return action;
}

void WorldState::step(const std::array<Action, predator_count>& actions) {
  Eigen::Matrix<double, 2, agent_count> force;
  for (int agent = 0; agent < agent_count; ++agent) {
    const AgentDynamics dynamics = get_dynamics(agent);
    const Action a =
        (agent == prey_index ? compute_prey_action() : actions[agent]).cwiseMax(0).cwiseMin(1);
    force.col(agent) = dynamics.acceleration * Eigen::Vector2d(a[1] - a[2], a[3] - a[4]);
    for (int other = 0; other < agent; ++other) {
      const Eigen::Vector2d contact_force = compute_contact_force(
          position.col(agent) - position.col(other), dynamics.radius + get_dynamics(other).radius);
      force.col(agent) += contact_force;
      force.col(other) -= contact_force;
    }
    for (const auto& [x, y] : obstacles) {
      force.col(agent) += compute_contact_force(position.col(agent) - Eigen::Vector2d(x, y),
                                                dynamics.radius + obstacle_radius);
    }
  }
  velocity = velocity_retention * velocity + time_step * force;
  for (int agent = 0; agent < agent_count; ++agent) {
    const double speed_ratio = velocity.col(agent).norm() / get_dynamics(agent).max_speed;
    if (speed_ratio > 1) velocity.col(agent) /= speed_ratio;
  }
  position += time_step * velocity;
}

bool WorldState::touches_prey(int predator) const {
  return (position.col(predator) - position.col(prey_index)).norm() <
         get_dynamics(predator).radius + get_dynamics(prey_index).radius;
}

double WorldState::compute_reward() const {
  double reward = 0;
  for (int predator = 0; predator < predator_count; ++predator) {
    reward -= distance_penalty * (position.col(predator) - position.col(prey_index)).norm();
    if (touches_prey(predator)) reward += capture_reward;
  }
  return reward;
}

}  // namespace pursuit
