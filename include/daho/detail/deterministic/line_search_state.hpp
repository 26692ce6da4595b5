#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "daho/core/cost.hpp"
#include "daho/local/subproblem.hpp"
#include "daho/local/trust_ratio.hpp"

namespace daho::detail {

struct LineSearchParameters {
  double armijo_fraction = 1e-4;  ///< The part of the linear decrease that a step must achieve.
  double noise_epsilons = 100;    ///< The rounding error of a sum, in epsilon times its terms.
  /// An entry of the residual is zero if a step of this many times epsilon |x| would cancel it.
  double residual_noise_epsilons = 2;
  double overflow_exponent = 0.4;  ///< x has diverged above the scalar's maximum to this power.
};

/// What a trial step s showed of the subproblem F, whose gradient changed by y over it. The norms
/// are weighted by the total penalty M, so they do not depend on the parameters' units.
struct TrialStep {
  double slope = 0;  ///< The gradient of F before the step, times s.
  double ss = 0;     ///< s.M s
  double sy = 0;     ///< s.y
  double yy = 0;     ///< y.y / M
  Reduction reduction;
  double concavity = 0;  ///< The cost's negative curvature over M, if that exceeds rounding.
  bool satisfies_armijo = false;

  [[nodiscard]] double get_lipschitz() const { return std::sqrt(yy / ss); }
};

/// The current point of a line search on a deterministic cost, and its newest trial point, each
/// with its value and gradient. Only a trial point with finite values can be accepted.
template <class Scalar>
class LineSearchState {
 public:
  using Problem = DiagonalSubproblem<Scalar>;

  /// Squared norms at the current point: of M^-1 for gradients, and of M for x.
  struct SquaredNorms {
    double residual = 0;
    double gradient = 0;
    double x = 0;
  };

  /// The cost is first evaluated by `reevaluate_cost`.
  LineSearchState(Cost<Scalar>& cost, const Vector<Scalar>& start,
                  const LineSearchParameters& parameters)
      : parameters_(parameters),
        max_magnitude_(std::pow(std::numeric_limits<Scalar>::max(), parameters.overflow_exponent)),
        cost_(&cost),
        x_(start),
        residual_(start),
        trial_(start) {
    gradient_.setZero(start.size());
  }

  /// Evaluates the cost at the current point again, and returns whether the result has changed.
  bool reevaluate_cost() {
    const double previous_value = value_;
    value_ = (*cost_)(x_, trial_gradient_);
    gradient_.swap(trial_gradient_);
    is_finite_ = std::isfinite(value_) && all_finite(gradient_);
    return value_ != previous_value ||
           !std::equal(gradient_.data(), gradient_.data() + x_.size(), trial_gradient_.data());
  }

  /// Computes the gradient of `problem` at the current point.
  void update_residual(const Problem& problem) {
    const double relative_noise = parameters_.residual_noise_epsilons * epsilon<Scalar>;
    SquaredNorms norms;
    Scalar max_abs_x = 0;
    for (Eigen::Index k = 0; k < x_.size(); ++k) {
      const double penalty = problem.total_penalty[k];
      const double inverse_penalty = 1 / penalty;
      const double slope = gradient_[k];
      // The rounding noise of a large parameter must not hide the residual of a small one.
      const Scalar sum = gradient_[k] + get_coupling_gradient(problem, k);
      const bool is_noise = std::abs(sum) <= relative_noise * penalty * std::abs(x_[k]);
      const double residual = residual_[k] = is_noise ? 0 : sum;
      norms.residual += residual * residual * inverse_penalty;
      norms.gradient += slope * slope * inverse_penalty;
      norms.x += penalty * x_[k] * x_[k];
      max_abs_x = std::max(max_abs_x, std::abs(x_[k]));
    }
    squared_norms_ = norms;
    is_near_overflow_ = max_abs_x > max_magnitude_;
  }

  /// Evaluates x + `step`, and rounds `step` to the distance really covered. The result is empty if
  /// a value is not finite or the step rounds to zero. Call it after `update_residual(problem)`.
  std::optional<TrialStep> evaluate_trial_step(Vector<Scalar>& step, const Problem& problem) {
    double length = 0;
    for (Eigen::Index k = 0; k < x_.size(); ++k) {
      trial_[k] = x_[k] + step[k];
      step[k] = trial_[k] - x_[k];
      length += std::abs(step[k]);
    }
    is_step_zero_ = length == 0;
    if (is_step_zero_ || !std::isfinite(length)) return std::nullopt;
    trial_value_ = (*cost_)(trial_, trial_gradient_);
    return measure_trial_step(step, problem);
  }

  /// Whether the last trial step rounded to zero.
  [[nodiscard]] bool is_step_zero() const { return is_step_zero_; }

  /// The change in the cost's gradient over the last trial step, as an expression. After
  /// `reevaluate_cost`, it is the previous gradient minus the new one.
  [[nodiscard]] auto get_gradient_change() const { return trial_gradient_ - gradient_; }

  /// Moves to the last trial point.
  void accept_trial_step(const Problem& problem) {
    x_.swap(trial_);
    gradient_.swap(trial_gradient_);
    value_ = trial_value_;
    is_finite_ = true;
    update_residual(problem);
  }

  [[nodiscard]] const Vector<Scalar>& get_point() const { return x_; }
  /// The value of the cost alone.
  [[nodiscard]] double get_value() const { return value_; }
  /// The gradient of the cost alone.
  [[nodiscard]] const Vector<Scalar>& get_gradient() const { return gradient_; }
  /// The gradient of the subproblem.
  [[nodiscard]] const Vector<Scalar>& get_residual() const { return residual_; }
  [[nodiscard]] const SquaredNorms& get_squared_norms() const { return squared_norms_; }

  /// Whether some parameter's remaining step, residual / M, exceeds `fraction` of its magnitude.
  /// The norms can hide that beside a much larger or stiffer parameter.
  [[nodiscard]] bool has_large_relative_step(const Problem& problem, double fraction) const {
    for (Eigen::Index k = 0; k < x_.size(); ++k) {
      const double limit = fraction * problem.total_penalty[k] * std::abs(x_[k]);
      if (std::abs(residual_[k]) > limit) return true;
    }
    return false;
  }

  /// Whether the cost is not finite at the current point, or squares of x are about to overflow.
  [[nodiscard]] bool has_diverged() const { return !is_finite_ || is_near_overflow_; }

  void visit(auto& v) {
    const Eigen::Index size = x_.size();
    v(x_, gradient_, value_, max_abs_value_, max_lipschitz_, is_finite_, is_near_overflow_);
    v.expect(x_.size() == size && gradient_.size() == size);
  }

 private:
  [[nodiscard]] Scalar get_coupling_gradient(const Problem& problem, Eigen::Index k) const {
    return problem.dual[k] + problem.total_penalty[k] * (x_[k] - problem.proximal_center[k]);
  }

  std::optional<TrialStep> measure_trial_step(const Vector<Scalar>& step, const Problem& problem) {
    TrialStep trial;
    double coupling_slope = 0;
    for (Eigen::Index k = 0; k < step.size(); ++k) {
      const double penalty = problem.total_penalty[k];
      const double s = step[k];
      const double y = (trial_gradient_[k] - gradient_[k]) + penalty * s;
      coupling_slope += s * get_coupling_gradient(problem, k);
      trial.slope += s * residual_[k];
      trial.ss += s * penalty * s;
      trial.sy += s * y;
      trial.yy += y * y / penalty;
    }
    if (!std::isfinite(trial_value_) || !std::isfinite(trial.sy)) return std::nullopt;
    const double coupling_change = coupling_slope + trial.ss / 2;
    const double x_norm = std::sqrt(squared_norms_.x);
    const double gradient_norm = std::sqrt(squared_norms_.gradient);

    // A value or a gradient near zero may be the difference of large terms, so the rounding error
    // is estimated from the largest value and curvature seen so far.
    const double relative_noise = parameters_.noise_epsilons * epsilon<Scalar>;
    max_abs_value_ = std::max(max_abs_value_, std::abs(value_));
    max_lipschitz_ = std::max(max_lipschitz_, trial.get_lipschitz());
    const double value_terms =
        max_abs_value_ + std::abs(trial_value_) + (gradient_norm + x_norm) * x_norm;
    const double gradient_terms = gradient_norm + (1 + max_lipschitz_) * x_norm;
    trial.reduction = {.actual = value_ - trial_value_ - coupling_change,
                       .predicted = -trial.slope - trial.sy / 2,
                       .noise = relative_noise * value_terms};
    if (trial.ss - trial.sy > relative_noise * gradient_terms * std::sqrt(trial.ss)) {
      trial.concavity = 1 - trial.sy / trial.ss;
    }
    // Where the change in value is rounding noise, the trapezoid rule on gradients replaces it.
    const auto [actual, predicted, noise] = trial.reduction;
    trial.satisfies_armijo = (std::abs(actual) <= noise ? predicted : actual) >=
                             -parameters_.armijo_fraction * trial.slope;
    return trial;
  }

  LineSearchParameters parameters_;
  double max_magnitude_;
  Cost<Scalar>* cost_;
  Vector<Scalar> x_;
  Vector<Scalar> gradient_;
  double value_ = 0;
  double max_abs_value_ = 0;
  double max_lipschitz_ = 0;
  bool is_finite_ = true;
  bool is_near_overflow_ = false;

  // These last for one round.
  Vector<Scalar> residual_;
  SquaredNorms squared_norms_;
  bool is_step_zero_ = true;
  Vector<Scalar> trial_, trial_gradient_;
  double trial_value_ = 0;
};

}  // namespace daho::detail
