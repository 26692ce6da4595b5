#pragma once

#include <cstdint>
#include <optional>

#include "daho/core/method.hpp"
#include "daho/detail/deterministic/parameters.hpp"
#include "daho/detail/newton/evaluator.hpp"
#include "daho/detail/newton/planner.hpp"

namespace daho::detail {

/// One robot's side of the team's Newton method: it evaluates each `NewtonPlan`, and holds the last
/// accepted point as its answer.
template <class Scalar>
class NewtonParticipant {
 public:
  /// The objects in `setup`, and `parameters`, must outlive this.
  NewtonParticipant(const Setup<Scalar>& setup, const DeterministicParameters& parameters)
      : parameters_(&parameters),
        cost_(&setup.cost),
        random_key_(hash_combine(setup.id)),
        team_(setup, parameters.discovery_rounds),
        answer_(setup.start),
        team_point_(setup.start.template cast<double>()),
        plan_(NewtonPlanner::make_first_plan(team_point_, 0)) {}

  void apply_plan(const NewtonPlan& plan) {
    if (!plan.request.is_valid(answer_.size())) return;
    const bool is_self_contained = plan.request.is_first() && !plan.has_result();
    report_.is_invalidated = !is_self_contained && evaluated_id_ != plan.base_id;
    report_.plan_id = plan.id;
    needs_evaluation_ = true;
    plan_ = plan;
    if (has_failed_audit_) status_ = Status::wrong_gradient;  // All robots have received it.
    if (team_.is_whole(plan.robot_count)) team_point_ = plan.request.base;
    if (is_answer(plan)) set_answer(plan.request.base);
  }

  /// Makes `point` the answer, and the start of any later search.
  void adopt_point(const Vector<Scalar>& point) {
    answer_ = point;
    team_point_ = point.template cast<double>();
  }

  /// Evaluates the plan, if that has not been done.
  void evaluate_plan() {
    if (!std::exchange(needs_evaluation_, false)) return;
    report_.evaluation = {};
    if (plan_.stage == NewtonPlan::Stage::ended) return;
    set_point(plan_.request.base, monitored_x_);
    // The search has just ended or has failed, either of which a wrong gradient can cause.
    if (plan_.request.get_trial_count() == 0 && plan_.request.derivative_count == 0) {
      const auto& audit = parameters_->solver.audit;
      has_failed_audit_ = detect_gradient_mismatch(*cost_, monitored_x_, random_key_, audit);
      if (has_failed_audit_) invalidate_result();
    }
    if (!plan_.has_result()) {
      report_.evaluation = Evaluator<Scalar>(*cost_, plan_.request, parameters_->newton).evaluate();
      evaluated_id_ = plan_.id;
      if (plan_.request.is_first() && !report_.evaluation.is_cost_varying) {
        const CurvatureProbe<Scalar> probe{*cost_, monitored_x_, parameters_->solver.probe,
                                           random_key_};
        report_.evaluation.is_cost_varying = probe.detect_increase(report_.evaluation.value);
      }
    }
    monitored_gradient_.resize(0);
    detect_cost_change();  // This also makes `Progress::cost` the value at the accepted point.
  }

  /// Evaluates the cost at the last accepted point, and returns whether it differs from before.
  bool detect_cost_change() {
    if (monitored_x_.size() == 0) monitored_x_ = answer_;
    const double value = (*cost_)(monitored_x_, gradient_);
    const bool has_changed = monitored_gradient_.size() > 0 &&
                             (value != monitored_value_ || gradient_ != monitored_gradient_);
    monitored_value_ = value;
    monitored_gradient_.swap(gradient_);
    return has_changed;
  }

  /// Call when the cost has changed. The team then starts a new search.
  void invalidate_result() {
    report_.is_invalidated = true;
    evaluated_id_.reset();
  }

  [[nodiscard]] const NewtonPlan& get_plan() const { return plan_; }
  [[nodiscard]] const NewtonReport& get_report() const { return report_; }
  [[nodiscard]] const Eigen::VectorXd& get_team_point() const { return team_point_; }
  [[nodiscard]] const Vector<Scalar>& get_answer() const { return answer_; }

  /// Whether the team has a result on the present cost.
  [[nodiscard]] bool has_result() const { return plan_.has_result() && !report_.is_invalidated; }

  /// Sets the team's cost and gradient norm, if the answer is the plan's accepted point and was
  /// judged on the present cost.
  void write_team_cost(Figures& figures) const {
    if (report_.is_invalidated || !is_answer(plan_)) return;
    figures.team_cost = plan_.value;
    figures.gradient_norm = plan_.gradient_norm;
  }

  [[nodiscard]] Status get_status() const {
    if (is_failure(status_)) return status_;
    if (plan_.stage != NewtonPlan::Stage::ended || report_.is_invalidated) return Status::running;
    Status status = Status::stalled;
    if (plan_.outcome == SearchOutcome::minimum) status = Status::converged;
    if (plan_.outcome == SearchOutcome::stationary) status = Status::stationary;
    return team_.qualify_status(status, plan_.robot_count);
  }

  void visit(auto& v) {
    v.sized(answer_, team_point_);
    v(plan_, report_, evaluated_id_, needs_evaluation_, has_failed_audit_, status_, monitored_x_,
      monitored_gradient_, monitored_value_);
    const auto is_empty_or_sized = [&](const auto& x) {
      return x.size() == 0 || x.size() == answer_.size();
    };
    v.expect(plan_.request.is_valid(answer_.size()) && is_empty_or_sized(monitored_x_) &&
             is_empty_or_sized(monitored_gradient_));
  }

 private:
  // A group's points lead to its own optimum, so they become the answer only once it is there, or
  // has had to turn to ADMM.
  [[nodiscard]] bool is_answer(const NewtonPlan& plan) const {
    return team_.is_whole(plan.robot_count) || plan.stage != NewtonPlan::Stage::searching;
  }

  static void set_point(const Eigen::MatrixXd& point, Vector<Scalar>& x) {
    x.resize(point.size());
    for (Eigen::Index k = 0; k < x.size(); ++k) x[k] = static_cast<Scalar>(point(k));
  }

  void set_answer(const Eigen::MatrixXd& point) {
    Vector<Scalar> rounded;
    set_point(point, rounded);
    if (all_finite(rounded)) answer_.swap(rounded);
  }

  const DeterministicParameters* parameters_;
  Cost<Scalar>* cost_;
  std::uint64_t random_key_;
  Team team_;
  Vector<Scalar> answer_;
  Eigen::VectorXd team_point_;  // The last point that the whole team accepted.
  NewtonPlan plan_;
  NewtonReport report_;
  std::optional<std::uint32_t> evaluated_id_;  // The last plan evaluated on the present cost.
  bool needs_evaluation_ = true;
  bool has_failed_audit_ = false;
  Status status_ = Status::running;
  Vector<Scalar> monitored_x_, monitored_gradient_;
  double monitored_value_ = 0;
  Vector<Scalar> gradient_;  // Scratch.
};

}  // namespace daho::detail
