#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "daho/core/method.hpp"
#include "daho/detail/deterministic/curvature_probe.hpp"
#include "daho/detail/deterministic/gradient_audit.hpp"
#include "daho/detail/deterministic/inverse_hessian.hpp"
#include "daho/detail/deterministic/line_search_state.hpp"
#include "daho/detail/rule.hpp"

namespace daho::detail {

struct DeterministicSolverParameters {
  std::int64_t max_trial_count = 50;   ///< The most evaluations in one quasi-Newton solve.
  double residual_reduction = 1e-5;    ///< A solve lowers the squared residual by this factor.
  double max_relative_step = 0.1;      ///< The largest relative step that a solve may leave.
  double min_backtracking = 1e-3;      ///< The smallest factor by which a rejected step shrinks.
  double max_backtracking = 0.5;       ///< The largest; in between, the secant's minimizer is used.
  double fallback_backtracking = 0.1;  ///< The factor if there is none, or a value is not finite.
  double max_model_error = 0.1;  ///< A reduction within this fraction of its prediction is trusted.
  double failure_weight = 1e6;   ///< The weight of a robot whose solve failed, in the team's means.

  std::int64_t subgradient_step_count = 10;  ///< The steps in a round of the first-order phase.
  double max_step_size = 1;                  ///< In units of 1 / penalty.
  double step_floor_scale = 5;    ///< In round t of that phase, the step size is at least
  double step_floor_offset = 20;  ///< step_floor_scale / (t + step_floor_offset).
  double overshoot_factor = 0.5;  ///< On the step size, after a late step crosses a minimum.

  LineSearchParameters line_search{};
  InverseHessianParameters inverse_hessian{};
  CurvatureProbeParameters probe{};
  GradientAuditParameters audit{};
};

/// Solves the ADMM subproblem of a deterministic cost. Until the switch it takes blended
/// quasi-Newton steps (Eq. 18) with backtracking. After the switch, which kinks cause, it takes
/// subgradient steps, because a line search would stop at the first kink.
template <class Scalar>
class DeterministicSolver {
 public:
  using Problem = DiagonalSubproblem<Scalar>;

  /// `parameters` must outlive this. A solve ends where the negative curvature exceeds
  /// `max_concavity` times the total penalty.
  DeterministicSolver(const Setup<Scalar>& setup, const DeterministicSolverParameters& parameters,
                      double max_concavity)
      : parameters_(&parameters),
        max_concavity_(max_concavity),
        cost_(&setup.cost),
        random_key_(hash_combine(setup.id)),
        state_(setup.cost, setup.start, parameters.line_search),
        inverse_hessian_(setup.start.size(), parameters.inverse_hessian) {}

  /// Call once before the first solve, unless the state comes from a checkpoint.
  void evaluate_start() { state_.reevaluate_cost(); }

  LocalSolveSummary minimize(const Problem& problem, const LocalSolveSettings& settings) {
    state_.update_residual(problem);
    // Without a penalty, a cost that is linear here has no minimum.
    if (problem.total_penalty[0] == 0 || is_failure(get_status())) return {};
    is_first_order_ = settings.blend_weight >= 1;
    if (is_first_order_) return take_subgradient_steps(problem, settings.step_size);
    const LocalSolveSummary summary = take_quasi_newton_steps(problem, settings);
    has_model_mismatch_ = has_model_mismatch_ || has_failed_;
    // A wrong gradient makes the solve fail just as a kink does.
    if (has_failed_ && !std::exchange(is_audited_, true)) audit_gradient();
    return summary;
  }

  /// Goes to the center of `problem`, unless the cost is not finite there.
  void move_to_proximal_center(const Problem& problem) {
    state_.update_residual(problem);
    step_ = problem.proximal_center - state_.get_point();
    if (const auto trial = state_.evaluate_trial_step(step_, problem)) accept_step(*trial, problem);
  }

  /// What a trial `step` from the iterate shows of `problem`, if the cost is finite there.
  std::optional<TrialStep> measure_step(const Vector<Scalar>& step, const Problem& problem) {
    state_.update_residual(problem);
    step_ = step;
    return state_.evaluate_trial_step(step_, problem);
  }

  /// The cost's curvature in each parameter, near the iterate.
  Eigen::ArrayXd probe_curvature() {
    Eigen::ArrayXd curvature = make_probe().estimate_curvature(parameters_->probe.pass_count);
    reevaluate_at_iterate();
    return curvature;
  }

  /// The same, erring on the high side, and more so with `includes_local_secants`.
  Eigen::ArrayXd probe_curvature_bound(bool includes_local_secants) {
    Eigen::ArrayXd curvature = make_probe().estimate_curvature(1);
    if (includes_local_secants)
      make_probe().include_local_secants(state_.get_gradient(), curvature);
    reevaluate_at_iterate();
    return curvature;
  }

  /// Whether the cost has a slope at the iterate, or a higher value elsewhere.
  bool probe_for_variation() {
    if (get_max_abs(state_.get_gradient().data(), state_.get_gradient().size()) > 0) return true;
    const bool has_increase = make_probe().detect_increase(state_.get_value());
    reevaluate_at_iterate();
    return has_increase;
  }

  /// Checks the cost's gradient against its values near the iterate; see `get_status`.
  void audit_gradient() {
    has_wrong_gradient_ =
        has_wrong_gradient_ ||
        detect_gradient_mismatch(*cost_, state_.get_point(), random_key_, parameters_->audit);
    reevaluate_at_iterate();
  }

  /// Evaluates the cost again if it may have changed, and returns whether it has.
  bool detect_cost_change() {
    if (!is_stale_ && !cost_->changes()) return false;
    const bool has_changed = state_.reevaluate_cost();
    return std::exchange(is_stale_, false) || has_changed;
  }

  /// The iterate, with the cost's gradient and the residual of the last solve.
  [[nodiscard]] const LineSearchState<Scalar>& get_state() const { return state_; }

  /// The largest negative curvature since the last call, as a fraction of the total penalty.
  double take_concavity() { return std::exchange(concavity_, 0); }

  /// Whether the cost has shown kinks.
  [[nodiscard]] bool is_nonsmooth() const { return has_failed_ || is_first_order_; }

  /// Whether a solve has failed, or a subgradient step has missed its predicted reduction, since
  /// the last call.
  bool take_model_mismatch() { return std::exchange(has_model_mismatch_, false); }

  /// `running`, or why the robot cannot continue.
  [[nodiscard]] Status get_status() const {
    if (has_wrong_gradient_) return Status::wrong_gradient;
    return state_.has_diverged() ? Status::diverged : Status::running;
  }

  /// One robot with a kink must outweigh all the smooth ones.
  [[nodiscard]] double get_aggregation_weight() const {
    return has_failed_ ? parameters_->failure_weight : 1;
  }

  void cost_changed() {
    inverse_hessian_.clear();
    is_stale_ = true;
    is_audited_ = false;
    subgradient_round_count_ = 0;
  }

  void visit(auto& v) {
    v(state_, inverse_hessian_, concavity_, is_stale_, has_failed_, is_audited_,
      has_wrong_gradient_, subgradient_round_count_, squared_slope_at_switch_);
    if (v.version() >= 2) return v(is_first_order_);
    is_first_order_ = subgradient_round_count_ > 0;
  }

 private:
  [[nodiscard]] double get_squared_residual() const { return state_.get_squared_norms().residual; }

  [[nodiscard]] CurvatureProbe<Scalar> make_probe() const {
    return {*cost_, state_.get_point(), parameters_->probe, random_key_};
  }

  // After an evaluation elsewhere, since `Progress::cost` is the cost's newest value.
  void reevaluate_at_iterate() { is_stale_ = state_.reevaluate_cost() || is_stale_; }

  LocalSolveSummary take_quasi_newton_steps(const Problem& problem,
                                            const LocalSolveSettings& settings) {
    const auto& p = *parameters_;
    const double target = p.residual_reduction * get_squared_residual();
    LocalSolveSummary last;
    Reduction worst_reduction;
    bool has_direction = false;
    for (int k = 0; k < p.max_trial_count && concavity_ <= max_concavity_; ++k) {
      if (get_squared_residual() <= target &&
          !state_.has_large_relative_step(problem, p.max_relative_step)) {
        break;
      }
      if (!std::exchange(has_direction, true)) compute_search_direction(problem, settings);
      const auto trial = state_.evaluate_trial_step(step_, problem);
      if (state_.is_step_zero()) break;
      if (trial) {
        last = {matches_model(trial->reduction) ? Reduction{} : trial->reduction,
                trial->get_lipschitz()};
      }
      if (last.reduction.get_ratio() < worst_reduction.get_ratio())
        worst_reduction = last.reduction;
      if (trial && trial->satisfies_armijo) {
        inverse_hessian_.update(step_, state_.get_gradient_change(), trial->sy / trial->yy);
        accept_step(*trial, problem);
        has_direction = false;
      } else {
        const double minimizer = trial ? -trial->slope / trial->sy : 0;
        step_ *= static_cast<Scalar>(
            minimizer > 0 ? std::clamp(minimizer, p.min_backtracking, p.max_backtracking)
                          : p.fallback_backtracking);
      }
    }
    has_failed_ = worst_reduction.get_ratio() < 1 && get_squared_residual() > target;
    if (!has_failed_) return last;
    // Pairs taken across a kink shrink the steps until the ratio measures only rounding.
    inverse_hessian_.clear();
    return {worst_reduction, last.lipschitz};
  }

  // A step that overshoots as its own model predicted does not lower the trust ratio.
  [[nodiscard]] bool matches_model(const Reduction& r) const {
    const double allowed_error = r.noise + parameters_->max_model_error * std::abs(r.predicted);
    return !(std::abs(r.actual - r.predicted) > allowed_error);
  }

  // Eq. 18: -(1 - tau) H r - tau gamma r / M, for the residual r and the total penalty M.
  void compute_search_direction(const Problem& problem, const LocalSolveSettings& settings) {
    const auto [blend_weight, step_size] = settings;
    step_ = static_cast<Scalar>(blend_weight - 1) * state_.get_residual();
    inverse_hessian_.apply(step_, problem.total_penalty);
    if (blend_weight > 0) add_gradient_step(blend_weight * step_size, problem);
  }

  void add_gradient_step(double step_size, const Problem& problem) {
    const Vector<Scalar>& residual = state_.get_residual();
    for (Eigen::Index k = 0; k < step_.size(); ++k) {
      step_[k] -= static_cast<Scalar>(step_size) * residual[k] / problem.total_penalty[k];
    }
  }

  // At a kink DLAS shrinks the step geometrically, which would stop the robot short of the optimum.
  // So the step size has a floor whose sum diverges, as in a subgradient method.
  LocalSolveSummary take_subgradient_steps(const Problem& problem, double team_step_size) {
    const auto& p = *parameters_;
    if (subgradient_round_count_ == 0) {
      squared_slope_at_switch_ = get_squared_residual() + state_.get_squared_norms().gradient;
    }
    const double floor = p.step_floor_scale / (++subgradient_round_count_ + p.step_floor_offset);
    double step_size = std::max(std::min(team_step_size, p.max_step_size), floor);
    LocalSolveSummary summary;
    for (int k = 0; k < p.subgradient_step_count; ++k) {
      // The floor may be too long for a steep cost, so the length of the step is limited too.
      const double steepness = std::sqrt(get_squared_residual() / squared_slope_at_switch_);
      step_.setZero(problem.dual.size());
      add_gradient_step(step_size / std::fmax(1, steepness), problem);
      if (const auto trial = state_.evaluate_trial_step(step_, problem)) {
        summary.lipschitz = std::fmax(summary.lipschitz, trial->get_lipschitz());
        has_model_mismatch_ = has_model_mismatch_ || !matches_model(trial->reduction);
        accept_step(*trial, problem);
        // The second half of a round bisects towards a kink that it has crossed.
        const bool has_crossed_minimum = trial->slope + trial->sy > 0;
        if (2 * k >= p.subgradient_step_count && has_crossed_minimum) {
          step_size *= p.overshoot_factor;
        }
      } else {
        step_size *= p.fallback_backtracking;
      }
    }
    has_failed_ = summary.lipschitz * team_step_size > 1;
    return summary;
  }

  void accept_step(const TrialStep& trial, const Problem& problem) {
    concavity_ = std::max(concavity_, trial.concavity);
    state_.accept_trial_step(problem);
  }

  const DeterministicSolverParameters* parameters_;
  double max_concavity_;
  Cost<Scalar>* cost_;
  std::uint64_t random_key_;
  LineSearchState<Scalar> state_;
  InverseHessian<Scalar> inverse_hessian_;
  double concavity_ = 0;
  bool is_stale_ = false;    // The stored value and gradient may not be those of the cost.
  bool has_failed_ = false;  // The last solve missed its target, with a wrong model.
  bool has_model_mismatch_ = false;
  bool is_first_order_ = false;  // The last solve took subgradient steps.
  bool is_audited_ = false;
  bool has_wrong_gradient_ = false;
  double subgradient_round_count_ = 0;
  double squared_slope_at_switch_ = 0;
  Vector<Scalar> step_;
};

}  // namespace daho::detail
