#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "daho/core/cost.hpp"
#include "daho/detail/newton/messages.hpp"
#include "daho/detail/newton/parameters.hpp"

namespace daho::detail {

/// Answers an `EvaluationRequest` from one robot's cost. The Hessian comes from differences of the
/// gradient, at two evaluations for each parameter unless a step has to be adjusted.
template <class Scalar>
class Evaluator {
 public:
  /// The arguments must outlive this.
  Evaluator(Cost<Scalar>& cost, const EvaluationRequest& request,
            const NewtonParameters& parameters)
      : cost_(cost), request_(request), parameters_(parameters), size_(request.base.size()) {}

  Evaluation evaluate() {
    Evaluation result;
    const int trial_count = request_.get_trial_count();
    result.reductions.setZero(Evaluation::row_count, trial_count);
    result.derivatives.setZero(DerivativeLayout{size_}.get_row_count(), request_.derivative_count);
    Point base{request_.template get_point<Scalar>(trial_count)};
    result.is_base_finite = evaluate_point(base);
    if (!result.is_base_finite) return result;
    result.value = base.value;
    if (trial_count > 0) result.value_noise = saturate(measure_value_noise(base));
    if (trial_count == 0 && request_.derivative_count > 0) {
      result.is_base_finite = differentiate(base, result.derivatives.data());
    }
    for (int j = 0; j < trial_count; ++j) {
      Point trial{request_.template get_point<Scalar>(j)};
      if (!evaluate_point(trial) ||
          (j < request_.derivative_count && !differentiate(trial, &result.derivatives(0, j)))) {
        result.reductions(Evaluation::nonfinite_count, j) = 1;
        continue;
      }
      result.reductions(Evaluation::actual, j) = saturate(base.value - trial.value);
      result.reductions(Evaluation::trapezoid, j) = saturate(apply_trapezoid_rule(base, trial));
    }
    for (Eigen::Index k = 0; k < result.derivatives.size(); ++k) {
      result.derivatives(k) = saturate(result.derivatives(k));
    }
    result.is_cost_varying = get_max_abs(base.gradient.data(), size_) > 0;
    return result;
  }

 private:
  struct Point {
    Eigen::VectorXd x;
    Eigen::VectorXd gradient{};
    double value = 0;
  };

  // H s for one step s.
  struct Difference {
    Eigen::VectorXd product{};
    double curvature = 0;                                    // s.H s
    double error = std::numeric_limits<double>::infinity();  // Of `curvature`.
    double fraction = 0;                                     // The part of s that was used.
  };

  // Rounds `point.x` to the scalar, and returns whether all is finite there.
  bool evaluate_point(Point& point) {
    x_.resize(size_);
    for (Eigen::Index k = 0; k < size_; ++k) point.x[k] = x_[k] = static_cast<Scalar>(point.x[k]);
    if (!all_finite(x_)) return false;
    point.value = cost_(x_, gradient_);
    point.gradient.resize(size_);
    std::copy_n(gradient_.data(), size_, point.gradient.data());
    return std::isfinite(point.value) && all_finite(gradient_);
  }

  bool evaluate_offset(const Point& center, const Eigen::VectorXd& step, double factor,
                       Point& out) {
    out.x.resize(size_);
    for (Eigen::Index k = 0; k < size_; ++k) out.x[k] = center.x[k] + factor * step[k];
    return evaluate_point(out);
  }

  // Secants over +t and -t/2 combine to second order. Unlike those of a central difference, they
  // also disagree where the gradient is odd, as on a kink or at the center of a logistic loss.
  void take_difference(const Point& center, const Eigen::VectorXd& step, double fraction,
                       Difference& result) {
    result.fraction = fraction;
    result.error = std::numeric_limits<double>::infinity();
    if (!evaluate_offset(center, step, fraction, ahead_) ||
        !evaluate_offset(center, step, -fraction / 2, behind_)) {
      return;
    }
    double ahead_length = fraction;
    double behind_length = fraction / 2;
    if (request_.steps.cols() <= 1) {  // Along an axis, the step's rounding is known.
      const auto axis = std::ranges::find_if(step, [](double s) { return s != 0; }) - step.begin();
      if (axis == size_) return;
      ahead_length = (ahead_.x[axis] - center.x[axis]) / step[axis];
      behind_length = (center.x[axis] - behind_.x[axis]) / step[axis];
    }
    result.product.resize(size_);
    result.curvature = 0;
    double disagreement = 0;
    for (Eigen::Index k = 0; k < size_; ++k) {
      const double ahead = (ahead_.gradient[k] - center.gradient[k]) / ahead_length;
      const double behind = (center.gradient[k] - behind_.gradient[k]) / behind_length;
      result.product[k] = (ahead + 2 * behind) / 3;
      result.curvature += step[k] * result.product[k];
      disagreement += step[k] * (ahead - behind);
    }
    if (std::isfinite(disagreement)) result.error = std::abs(disagreement);
  }

  // Shortens the step until its two sides agree, or else keeps the one with the least error.
  void refine_difference(const Point& center, const Eigen::VectorXd& step, double min_fraction) {
    const auto is_accurate = [&] {
      return best_.error <= parameters_.max_curvature_error * std::abs(best_.curvature);
    };
    for (double fraction = best_.fraction / parameters_.difference_divisor;
         !is_accurate() && fraction >= min_fraction; fraction /= parameters_.difference_divisor) {
      take_difference(center, step, fraction, candidate_);
      if (candidate_.error < best_.error || !std::isfinite(best_.error))
        std::swap(best_, candidate_);
    }
  }

  // With no step given, it grows from a small one until the slope changes by a measurable fraction.
  void search_difference(const Point& center, const Eigen::VectorXd& unit, Eigen::Index axis) {
    const double size = center.x[axis] != 0 ? std::abs(center.x[axis]) : 1;
    const double relative = parameters_.max_relative_difference;
    take_difference(center, unit, relative * size, best_);
    for (double length = size; length < size / epsilon<Scalar>; length /= relative) {
      const double change = std::abs(best_.curvature) * best_.fraction;
      if (!std::isfinite(best_.error) ||
          change >= relative * relative * std::abs(center.gradient[axis]))
        break;
      take_difference(center, unit, length, best_);
    }
    refine_difference(center, unit, epsilon<Scalar> / relative * size);
  }

  // Writes a column of `Evaluation::derivatives`, and returns whether it is finite.
  bool differentiate(const Point& center, double* out) {
    const DerivativeLayout layout{size_};
    const Eigen::MatrixXd& steps = request_.steps;
    Eigen::VectorXd step(size_);
    Eigen::VectorXd noise_step = Eigen::VectorXd::Zero(size_);
    for (Eigen::Index j = 0; j < size_; ++j) {
      for (Eigen::Index k = 0; k < size_; ++k) step[k] = get_step(k, j);
      if (steps.size() == 0) {
        search_difference(center, step, j);
      } else {
        take_difference(center, step, 1, best_);
        refine_difference(center, step, get_noise_fraction<Scalar>());
      }
      if (!std::isfinite(best_.error)) return false;
      out[j] = center.gradient[j];
      out[layout.get_gradient_terms() + j] = std::abs(center.gradient[j]);
      out[layout.get_curvature_errors() + j] = best_.error;
      for (Eigen::Index i = 0; i < size_; ++i) {
        const double entry =
            steps.cols() > 1 ? steps.col(i).dot(best_.product) : get_step(i, i) * best_.product[i];
        out[layout.get_hessian(std::min(i, j), std::max(i, j))] += i == j ? entry : entry / 2;
        noise_step[i] += best_.fraction * step[i] / std::sqrt(j + 2.0);
      }
    }
    if (!evaluate_noise_points(center, noise_step)) return false;
    for (Eigen::Index k = 0; k < size_; ++k) {
      out[layout.get_gradient_noise() + k] =
          (ahead_.gradient[k] + behind_.gradient[k]) / 2 - center.gradient[k];
    }
    return true;
  }

  // On either side of `center`, far enough to change the rounding errors but show no curvature.
  bool evaluate_noise_points(const Point& center, const Eigen::VectorXd& step) {
    const double fraction = get_noise_fraction<Scalar>();
    return evaluate_offset(center, step, fraction, ahead_) &&
           evaluate_offset(center, step, -fraction, behind_);
  }

  // A value near zero may be the difference of large terms, so its error is measured too.
  double measure_value_noise(const Point& center) {
    double noise = epsilon<Scalar> * std::abs(center.value);
    Eigen::VectorXd step = Eigen::VectorXd::Zero(size_);
    for (Eigen::Index k = 0; k < request_.steps.size(); ++k) step[k % size_] += request_.steps(k);
    if (request_.steps.size() == 0) step = std::sqrt(epsilon<Scalar>) * center.x;
    if (evaluate_noise_points(center, step)) {
      // An error in the gradient cancels between the two sides, and so does not count as noise.
      double error = 0;
      for (const Point* other : {&ahead_, &behind_}) {
        error += center.value - other->value - apply_trapezoid_rule(center, *other);
      }
      noise += std::abs(error);
    }
    return parameters_.noise_margin * noise;
  }

  // The reduction of the value between two points, from their gradients.
  static double apply_trapezoid_rule(const Point& from, const Point& to) {
    return (compute_slope(from.gradient, to.x, from.x) + compute_slope(to.gradient, to.x, from.x)) /
           2;
  }

  // Entry `row` of step `column`.
  [[nodiscard]] double get_step(Eigen::Index row, Eigen::Index column) const {
    const Eigen::MatrixXd& steps = request_.steps;
    if (steps.cols() > 1) return steps(row, column);
    return row != column ? 0 : steps.size() > 0 ? steps(row) : 1;
  }

  Cost<Scalar>& cost_;
  const EvaluationRequest& request_;
  const NewtonParameters& parameters_;
  Eigen::Index size_;
  Vector<Scalar> x_, gradient_;
  Point ahead_, behind_;
  Difference best_, candidate_;
};

}  // namespace daho::detail
