#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

#include "daho/detail/newton/error_bounds.hpp"
#include "daho/detail/newton/model_fit.hpp"
#include "daho/detail/newton/trust_region.hpp"

namespace daho::detail {

/// How a Newton search stands after a cycle.
enum class SearchOutcome : std::uint8_t {
  searching,
  minimum,     ///< Every parameter is within the tolerance of a local minimum.
  stationary,  ///< The gradient vanishes and no curvature is negative, but some direction is free.
  imprecise,   ///< The gradient is rounding noise, which leaves more error than the tolerance.
  no_descent,  ///< No trial point lowers the cost although a gradient is left, as at a kink.
};

/// The root's side of the team's trust-region Newton method. Each cycle it turns the summed
/// `Evaluation` of one `EvaluationRequest` into the next request.
///
/// Where the model is convex, the trial points lie along the Newton step, which no linear map of
/// the parameters changes. Elsewhere they lie on a `TrustRegionCurve`.
class NewtonSearch {
 public:
  /// `precision` is the epsilon of the costs' scalar. `parameters` must outlive this.
  NewtonSearch(double tolerance, double precision, const NewtonParameters& parameters)
      : parameters_(&parameters), tolerance_(tolerance), precision_(precision) {}

  /// Accepts one of the trial points of `request` or none, and makes it the next request. `total`
  /// must have its shape. A request without steps starts a new search.
  SearchOutcome update(const Evaluation& total, EvaluationRequest& request) {
    if (request.is_first()) {
      *this = {tolerance_, precision_, *parameters_};
      steps_ = Basis::make_identity(request.base.size());
    }
    is_cost_varying_ = is_cost_varying_ || total.is_cost_varying;
    value_ = total.value;
    int index = 0;
    if (request.get_trial_count() > 0) {
      const bool is_watchdog = watchdog_step_count_ > 0;
      if (is_watchdog && continue_watchdog(total, request)) return SearchOutcome::searching;
      const std::optional<int> accepted =
          is_watchdog ? end_watchdog(total) : select_trial(total, request);
      if (!accepted) return continue_search(request);
      index = *accepted;
      request.base = get_trial_point(request, index);
      value_ -= total.reductions(Evaluation::actual, index);
    }
    x_ = request.base;
    has_model_at_base_ = index < request.derivative_count;
    if (!has_model_at_base_) return request_derivatives(request);
    model_ = fit_model(x_, &total.derivatives(0, index), steps_, precision_, *parameters_);
    scales_.record_model(x_, model_, *parameters_);
    return continue_search(request);
  }

  /// The cycles of this search in which the model had no negative curvature, and yet its minimizer
  /// was far beyond the step that could be taken. On a smooth cost these are few.
  [[nodiscard]] int get_mismatch_count() const { return mismatch_count_; }

  /// The team's cost at the accepted point.
  [[nodiscard]] double get_value() const { return value_; }

  /// The norm of the team's gradient there, once it has been summed.
  [[nodiscard]] std::optional<double> get_gradient_norm() const {
    if (!has_model_at_base_) return std::nullopt;
    return saturate(model_.gradient.norm());
  }

  /// Whether the state belongs to a search in `size` parameters.
  [[nodiscard]] bool has_size(Eigen::Index size) const {
    return x_.size() == size && steps_.has_size(size) && model_.has_size(size) &&
           scales_.has_size(size);
  }

  void visit(auto& v) {
    v(x_, value_, model_, has_model_at_base_, steps_, scales_, max_length_, radius_,
      rejection_count_, refinement_count_, mismatch_count_, watchdog_count_, watchdog_step_count_,
      is_cost_varying_);
  }

 private:
  // Multiples of the expected step length, the most likely first.
  static constexpr std::array trial_factors{1.0, 2.0, 0.5, 4.0, 0.25, 0.0625};
  static constexpr double unlimited = std::numeric_limits<double>::infinity();

  struct Trial {
    int index = -1;
    double reduction = 0;
    double trust_ratio = 0;
    double length = unlimited;           // In the Hessian's norm.
    double relative_length = unlimited;  // In the trust region's.
  };

  [[nodiscard]] Eigen::VectorXd get_trial_point(const EvaluationRequest& request, int index) const {
    return precision_ > epsilon<double> ? request.get_point<float>(index)
                                        : request.get_point<double>(index);
  }

  [[nodiscard]] Eigen::VectorXd get_trial_step(const EvaluationRequest& request, int index) const {
    return get_trial_point(request, index) - x_;
  }

  [[nodiscard]] double measure_relative_length(const Eigen::VectorXd& step) const {
    return step.cwiseQuotient(scales_.get_sizes(x_)).norm();
  }

  // After a rejection, the next trial points are all shorter than the last.
  [[nodiscard]] double get_rejection_factor() const {
    return 1 / (parameters_->radius_factor * std::ranges::max(trial_factors));
  }

  // Applies the trust ratio (Eq. 14 to 16) on the team's cost, and sets the next step's length.
  std::optional<int> select_trial(const Evaluation& total, const EvaluationRequest& request) {
    const NewtonParameters& p = *parameters_;
    Trial best;
    Trial shortest;
    for (int j = 0; j < request.get_trial_count(); ++j) {
      const Eigen::VectorXd step = get_trial_step(request, j);
      const auto [length, predicted] = model_.measure_step(step);
      const double actual = total.get_reduction(j);
      const Trial trial{j, actual, predicted > 0 ? actual / predicted : 1, length,
                        measure_relative_length(step)};
      if (trial.relative_length < shortest.relative_length) shortest = trial;
      if (trial.trust_ratio > p.min_trust_ratio && actual > best.reduction) best = trial;
    }
    const bool is_short =
        best.index < 0 || best.length < trial_factors.back() * model_.newton_length;
    if (!model_.has_negative_curvature() && (is_short || model_.has_mode(Mode::Kind::linear)))
      ++mismatch_count_;
    if (best.index < 0) {
      max_length_ = get_rejection_factor() * shortest.length;
      radius_ = get_rejection_factor() * shortest.relative_length;
      ++rejection_count_;
      return std::nullopt;
    }
    double growth = 1;
    if (best.index < request.derivative_count) {
      if (best.trust_ratio < 1 - p.good_trust_ratio) growth = 1 / p.radius_factor;
      if (best.trust_ratio > p.good_trust_ratio) growth = p.radius_factor;
    }
    // A whole Newton step that did as predicted sets no limit on the next one.
    const bool is_whole_step = best.length > p.good_trust_ratio * model_.newton_length;
    max_length_ = growth > 1 && is_whole_step ? unlimited : growth * best.length;
    radius_ = growth * best.relative_length;
    rejection_count_ = 0;
    scales_.record_step(best.length, p.scale_decay);
    return best.index;
  }

  SearchOutcome continue_search(EvaluationRequest& request) {
    const NewtonParameters& p = *parameters_;
    const Eigen::VectorXd& newton_step = model_.newton_step;
    const ErrorBounds bounds(x_, model_, scales_, tolerance_, precision_, p);
    if (model_.is_convex()) {
      if (bounds.contain(newton_step, p.error_margin)) return end_search(request, bounds);
      if (bounds.contain(newton_step, 1, p.noise_margin) &&
          (rejection_count_ > 0 || ++refinement_count_ > p.max_refinement_count)) {
        return end_search(request, bounds);
      }
      write_line_trials(request);
      const double wait = p.watchdog_mismatch_count * std::pow(p.retry_backoff, watchdog_count_);
      if (mismatch_count_ >= wait && p.max_watchdog_steps > 0) start_watchdog(request);
    } else {
      write_curve_trials(request);
    }
    bool has_new_point = false;
    for (int j = 0; j < request.get_trial_count(); ++j) {
      has_new_point = has_new_point || !bounds.contain(get_trial_step(request, j), p.error_margin);
    }
    if (!has_new_point) return SearchOutcome::no_descent;
    const auto affordable_count = p.derivative_budget / DerivativeLayout{x_.size()}.get_row_count();
    request.derivative_count =
        static_cast<int>(std::clamp<std::int64_t>(affordable_count, 1, request.get_trial_count()));
    return write_steps(request);
  }

  // A line search takes short steps along a stiff penalty term, which the model includes only where
  // it is active. So whole Newton steps are taken from the rejected points, until one has a lower
  // cost than the accepted point (the watchdog technique of Chamberlain et al., 1982).
  void start_watchdog(EvaluationRequest& request) {
    request.multipliers.setOnes(1, 1);
    watchdog_step_count_ = 1;
    ++watchdog_count_;
  }

  // Returns whether it has made `request` the next of those steps.
  bool continue_watchdog(const Evaluation& total, EvaluationRequest& request) {
    const double reduction = total.get_reduction(0);
    if (reduction > 0 || !std::isfinite(reduction)) return false;
    if (++watchdog_step_count_ > parameters_->max_watchdog_steps) return false;
    const QuadraticModel model = fit_model(get_trial_point(request, 0), total.derivatives.data(),
                                           steps_, precision_, *parameters_);
    const Eigen::VectorXd& step = model.newton_step;
    for (Eigen::Index k = 0; k < step.size(); ++k) request.directions(k) += step[k];
    return model.is_convex() && request.is_finite();
  }

  std::optional<int> end_watchdog(const Evaluation& total) {
    watchdog_step_count_ = 0;
    if (!(total.get_reduction(0) > 0)) return std::nullopt;
    max_length_ = unlimited;
    watchdog_count_ = mismatch_count_ = rejection_count_ = 0;
    return 0;
  }

  // The Newton step is negligible. That bounds the error only if the Hessian is accurate.
  SearchOutcome end_search(EvaluationRequest& request, const ErrorBounds& bounds) {
    using enum Mode::Kind;
    if (model_.has_mode(unresolved) || model_.has_mode(nonsmooth)) {
      if (++refinement_count_ > parameters_->max_refinement_count) return SearchOutcome::no_descent;
      // Shorter differences may clear a kink that is near the minimum but not on it.
      if (model_.has_mode(nonsmooth)) scales_.record_step(0, parameters_->scale_decay);
      return request_derivatives(request);
    }
    // A cost that is constant as far as anyone has seen may have underflowed.
    const bool has_regular_mode = model_.has_mode(regular);
    if (!has_regular_mode && !is_cost_varying_) return SearchOutcome::imprecise;
    // A parameter that no cost has ever used is right at any value. Any other flat direction may
    // be a plateau.
    if (!has_regular_mode || model_.has_mode(free) || model_.has_mode(linear) ||
        scales_.has_entered_flat_region(model_)) {
      return SearchOutcome::stationary;
    }
    const bool is_precise = bounds.contain(model_.newton_step) && bounds.contain(bounds.noise);
    return is_precise ? SearchOutcome::minimum : SearchOutcome::imprecise;
  }

  [[nodiscard]] int get_trial_count() const {
    return static_cast<int>(std::min(parameters_->trial_count, std::ssize(trial_factors)));
  }

  void write_line_trials(EvaluationRequest& request) const {
    const double fraction = std::fmin(1, max_length_ / model_.newton_length);
    request.directions = model_.newton_step;
    request.multipliers.resize(get_trial_count(), 1);
    for (int j = 0; j < get_trial_count(); ++j)
      request.multipliers(j) = fraction * trial_factors[j];
  }

  void write_curve_trials(EvaluationRequest& request) const {
    const TrustRegionCurve curve(model_, scales_.get_sizes(x_));
    const auto write_step = [&](int column, const Eigen::VectorXd& step) {
      std::ranges::copy(step, &request.directions(0, column));
    };
    request.directions.resize(x_.size(), get_trial_count());
    request.multipliers.setOnes(get_trial_count(), 1);
    for (int j = 0; j < get_trial_count(); ++j) {
      write_step(j, curve.compute_step(trial_factors[j] * radius_));
    }
    // At a saddle the curve's steps vanish with the gradient.
    const double escape_radius =
        parameters_->initial_radius * std::pow(get_rejection_factor(), rejection_count_);
    const double curve_length = measure_relative_length(curve.compute_step(unlimited));
    if (model_.has_negative_curvature() && curve_length < trial_factors.back() * escape_radius) {
      write_step(get_trial_count() - 1, curve.compute_escape_step(escape_radius));
    }
  }

  SearchOutcome request_derivatives(EvaluationRequest& request) {
    request = {.base = std::move(request.base), .derivative_count = 1};
    return write_steps(request);
  }

  SearchOutcome write_steps(EvaluationRequest& request) {
    steps_ = scales_.compute_difference_steps(x_, model_, precision_, *parameters_);
    request.steps.resize(x_.size(), steps_.is_diagonal ? 1 : x_.size());
    for (Eigen::Index k = 0; k < request.steps.size(); ++k) {
      request.steps(k) = steps_.is_diagonal ? steps_.vectors(k, k) : steps_.vectors(k);
    }
    return request.is_finite() ? SearchOutcome::searching : SearchOutcome::no_descent;
  }

  const NewtonParameters* parameters_;
  double tolerance_;
  double precision_;
  Eigen::VectorXd x_;  // The accepted point.
  double value_ = 0;
  QuadraticModel model_;
  bool has_model_at_base_ = false;
  Basis steps_;  // Those of the current request.
  SearchScales scales_;
  double max_length_ = unlimited;                // Of a step along the Newton direction.
  double radius_ = parameters_->initial_radius;  // Of a step on the trust-region curve.
  int rejection_count_ = 0;                      // Since the last accepted step.
  int refinement_count_ = 0;
  int mismatch_count_ = 0;
  int watchdog_count_ = 0;       // The watchdog runs since the last that succeeded.
  int watchdog_step_count_ = 0;  // In the current one; 0 if there is none.
  bool is_cost_varying_ = false;
};

}  // namespace daho::detail
