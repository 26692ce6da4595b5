#pragma once

#include <cstdint>
#include <optional>

#include "daho/core/method.hpp"
#include "daho/detail/consensus/team_decision.hpp"
#include "daho/detail/deterministic/parameters.hpp"
#include "daho/detail/deterministic/team.hpp"
#include "daho/detail/newton/team_messages.hpp"

namespace daho::detail {

/// What the root knows of ADMM while that runs beside the Newton method.
struct AdmmProposal {
  Eigen::VectorXd answer;    ///< The root's ADMM iterate.
  bool has_passed = false;   ///< The perturbation test has verified convergence.
  bool has_stalled = false;  ///< The perturbation test has ended without verifying it.
};

/// Makes each `NewtonPlan`. Every robot has one, and the root's is used.
///
/// When the search has failed, ADMM proposes the trial points. The search is tried again after
/// intervals that grow geometrically, and takes over if it finds a minimum.
class NewtonPlanner {
 public:
  /// `parameters` must outlive this.
  template <class Scalar>
  NewtonPlanner(const Setup<Scalar>& setup, const DeterministicParameters& parameters)
      : parameters_(&parameters),
        team_(setup, parameters.discovery_rounds),
        search_(setup.options.template tolerance_for<Scalar>(), epsilon<Scalar>,
                parameters.newton) {}

  /// A plan that starts a search from `point`.
  static NewtonPlan make_first_plan(const Eigen::VectorXd& point, int robot_count) {
    return {.robot_count = robot_count, .request = {.base = point, .derivative_count = 1}};
  }

  /// The plan after `last`. `team_point` is the last point that the whole team accepted.
  NewtonPlan compute_plan(const NewtonReport& total, const NewtonPlan& last,
                          const DecisionMetadata& metadata, const Eigen::VectorXd& team_point,
                          const std::optional<AdmmProposal>& admm) {
    const bool is_consistent = !total.is_invalidated && total.plan_id == last.id;
    const bool is_final =
        last.has_result() && is_consistent && team_.is_result_final(last.robot_count);
    const int robot_count = is_final ? last.robot_count : metadata.robot_count;
    const bool is_discovering = team_.is_discovering(robot_count, metadata);
    const bool is_same_team = robot_count == last.robot_count || last.robot_count == 0;

    NewtonPlan plan = last;
    plan.robot_count = robot_count;
    if (!is_same_team || is_discovering) {
      plan = make_first_plan(
          robot_count < last.robot_count ? Eigen::VectorXd(last.request.base) : team_point,
          is_discovering ? 0 : robot_count);
    } else if (!is_consistent || !can_continue(total.evaluation, last)) {
      plan = make_first_plan(last.request.base, robot_count);
    } else if (last.has_result()) {
      plan.stage = NewtonPlan::Stage::ended;
    } else if (last.stage == NewtonPlan::Stage::searching) {
      continue_search(total.evaluation, plan, admm);
    } else if (admm) {
      continue_monitoring(total.evaluation, plan, *admm);
    } else {
      plan = make_first_plan(last.request.base, robot_count);
    }
    plan.base_id = last.has_result() ? last.base_id : last.id;
    return plan;
  }

  /// Names a `plan` after the decision that carries it.
  void assign_id(NewtonPlan& plan, const DecisionMetadata& metadata) {
    plan.id = last_issued_id_ = metadata.get_decision_id();
  }

  void visit(auto& v) {
    v(search_, last_issued_id_, monitored_cycle_count_, search_cycle_count_, is_search_exhausted_);
  }

 private:
  // The search's model is on the robot that made the last plan.
  [[nodiscard]] bool can_continue(const Evaluation& total, const NewtonPlan& last) const {
    if (last.has_result()) return true;
    const bool needs_model = last.stage == NewtonPlan::Stage::searching && !last.request.is_first();
    return total.has_shape_of(last.request) &&
           (!needs_model ||
            (last.id == last_issued_id_ && search_.has_size(last.request.base.size())));
  }

  void continue_search(const Evaluation& total, NewtonPlan& plan,
                       const std::optional<AdmmProposal>& admm) {
    if (!admm && plan.request.is_first()) search_cycle_count_ = 0;
    SearchOutcome outcome = SearchOutcome::no_descent;
    if (total.is_base_finite) {
      outcome = search_.update(total, plan.request);
      plan.value = saturate(search_.get_value());
      plan.gradient_norm = search_.get_gradient_norm();
    }
    if (!admm) monitored_cycle_count_ = 0;
    ++search_cycle_count_;
    if (outcome == SearchOutcome::searching) {
      // Each later search may take longer, in case the cost is smooth after all.
      const double max_count = parameters_->max_mismatch_count +
                               monitored_cycle_count_ / parameters_->newton.retry_backoff;
      if (search_.get_mismatch_count() <= max_count) return;
    } else if (outcome != SearchOutcome::no_descent) {
      return set_outcome(outcome, plan);
    }
    is_search_exhausted_ = outcome == SearchOutcome::no_descent;
    plan.stage = NewtonPlan::Stage::monitoring;
    plan.request = {.base = plan.request.base};
  }

  void continue_monitoring(const Evaluation& total, NewtonPlan& plan, const AdmmProposal& admm) {
    EvaluationRequest& request = plan.request;
    const bool has_trial = request.get_trial_count() > 0;
    const Eigen::VectorXd trial = request.get_point<double>(0);
    // A robot whose test has ended does not move, so a repeated proposal is the final one.
    const bool is_final = has_trial && (admm.has_passed || admm.has_stalled) &&
                          request.directions == admm.answer - request.base;
    const bool is_verified =
        is_final && admm.has_passed && total.get_reduction(0) >= -total.value_noise;
    if (total.is_base_finite) plan.value = total.value;
    if (has_trial && (total.get_reduction(0) > 0 || is_verified)) {
      request.base = trial;
      plan.value = saturate(total.value - total.reductions(Evaluation::actual, 0));
      plan.gradient_norm.reset();
    }
    if (is_verified) return set_outcome(SearchOutcome::minimum, plan);
    if (is_final && is_search_exhausted_) return set_outcome(SearchOutcome::no_descent, plan);
    const double next_search_cycle = parameters_->newton.retry_backoff * search_cycle_count_;
    // Once ADMM has nothing more to propose, there is no need to wait.
    monitored_cycle_count_ = is_final ? next_search_cycle : monitored_cycle_count_ + 1;
    if (monitored_cycle_count_ >= next_search_cycle) {
      plan.stage = NewtonPlan::Stage::searching;
      request = {.base = request.base, .derivative_count = 1};
      return;
    }
    request.directions = admm.answer - request.base;
    request.multipliers.setOnes(request.is_finite() ? 1 : 0, 1);
    if (request.get_trial_count() == 0) request = {.base = request.base};
  }

  static void set_outcome(SearchOutcome outcome, NewtonPlan& plan) {
    plan.stage = NewtonPlan::Stage::confirming;
    plan.outcome = outcome;
    plan.request = {.base = plan.request.base};
  }

  const DeterministicParameters* parameters_;
  Team team_;
  NewtonSearch search_;
  std::uint32_t last_issued_id_ = 0;
  double monitored_cycle_count_ = 0;
  double search_cycle_count_ = 0;
  bool is_search_exhausted_ = false;  // The last search found no descent, and was not aborted.
};

}  // namespace daho::detail
