#pragma once

#include <cstdint>
#include <optional>

#include "daho/detail/newton/search.hpp"

namespace daho::detail {

/// The team's accepted point, and what the robots evaluate in the next cycle.
struct NewtonPlan {
  enum class Stage : std::uint8_t {
    searching,   ///< The root runs a `NewtonSearch`.
    monitoring,  ///< ADMM runs, and the root's iterate is the one trial point.
    confirming,  ///< There is a result. It is reported once every robot is known to have it.
    ended,
  };

  std::uint32_t id = 0;
  std::uint32_t base_id = 0;  ///< The last plan whose evaluations the team used.
  int robot_count = 0;        ///< The robots whose costs the accepted point was judged on.
  Stage stage = Stage::searching;
  SearchOutcome outcome = SearchOutcome::searching;
  EvaluationRequest request{};
  std::optional<double> value{};          ///< The team's cost at the accepted point.
  std::optional<double> gradient_norm{};  ///< The norm of its gradient there.

  [[nodiscard]] bool has_result() const { return stage >= Stage::confirming; }

  void visit(auto& v) {
    v(id, base_id, robot_count, stage, outcome, request, value, gradient_norm);
    v.expect(stage <= Stage::ended && outcome <= SearchOutcome::no_descent);
  }
};

/// What the robots report at the end of a cycle under a `NewtonPlan`.
struct NewtonReport {
  std::uint32_t plan_id = 0;
  bool is_invalidated = false;  ///< A cost has changed, or a robot has missed a plan.
  Evaluation evaluation{};

  void add(const NewtonReport& other) {
    is_invalidated = is_invalidated || other.is_invalidated || plan_id != other.plan_id;
    evaluation.add(other.evaluation);
  }
  void visit(auto& v) { v(plan_id, is_invalidated, evaluation); }
};

}  // namespace daho::detail
