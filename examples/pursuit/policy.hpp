#pragma once

#include <cstdint>

#include "layers/mlp.hpp"
#include "pursuit/world_state.hpp"

namespace pursuit {

/// A predator's two networks. Its parameters are the actor's, followed by the critic's.
struct Policy {
  /// The variance of each component of an action. The actor outputs the mean.
  static constexpr float variance = 0.5F;
  static constexpr int observation_size = Observation::SizeAtCompileTime;
  static constexpr int action_size = Action::SizeAtCompileTime;
  static constexpr int hidden_width = 64;

  layers::Mlp actor{{observation_size, hidden_width, hidden_width, hidden_width, action_size}};
  layers::Mlp critic{{observation_size, hidden_width, hidden_width, hidden_width, 1}};

  [[nodiscard]] Eigen::VectorXf make_initial_parameters(std::uint64_t key) const {
    Eigen::VectorXf x(actor.size() + critic.size());
    daho::Random random(key);
    actor.initialize(x.head(actor.size()), random);
    critic.initialize(x.tail(critic.size()), random);
    return x;
  }
};

}  // namespace pursuit
