#pragma once

#include <cstdint>

#include "daho/core/method.hpp"
#include "daho/detail/consensus/team_decision.hpp"

namespace daho::detail {

/// How the size of a counted group, against that of the team, affects a plan and a status.
class Team {
 public:
  /// For the first `discovery_rounds`, a group waits for the rest of the team.
  template <class Scalar>
  Team(const Setup<Scalar>& setup, std::int64_t discovery_rounds)
      : size_(setup.team_size),
        peers_may_leave_(setup.peers_may_leave),
        discovery_rounds_(discovery_rounds) {}

  [[nodiscard]] bool is_whole(int robot_count) const { return robot_count == size_; }

  /// Whether a result on the costs of `robot_count` robots outlasts the loss of some of them. Those
  /// may have finished and left, so the others keep the result instead of solving without them.
  [[nodiscard]] bool is_result_final(int robot_count) const {
    return peers_may_leave_ && is_whole(robot_count);
  }

  /// Whether a group of `robot_count` still waits at the decision with this `metadata`.
  [[nodiscard]] bool is_discovering(int robot_count, const DecisionMetadata& metadata) const {
    return !is_whole(robot_count) && metadata.effective_time < discovery_rounds_;
  }

  /// The status of a robot in a group of `robot_count`, where the whole team would have `status`.
  [[nodiscard]] Status qualify_status(Status status, int robot_count) const {
    if (is_whole(robot_count)) return status;
    const bool is_optimal = status == Status::converged || status == Status::stationary;
    return is_optimal ? Status::partial : Status::running;
  }

 private:
  int size_;
  bool peers_may_leave_;
  std::int64_t discovery_rounds_;
};

}  // namespace daho::detail
