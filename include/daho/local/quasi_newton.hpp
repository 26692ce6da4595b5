#pragma once

#include <cmath>

#include "daho/core/cost.hpp"
#include "daho/local/lbfgs.hpp"
#include "daho/local/subproblem.hpp"
#include "daho/local/trust_ratio.hpp"

namespace daho {

/// Plain L-BFGS on a subproblem and the cost's newest batch (Eq. 13), with one evaluation an
/// iteration. A step that raises F is rejected: it adds its pair, and the next is half as long.
template <class Scalar>
class QuasiNewton {
 public:
  /// For vectors of `size` rows, with at most `pair_count` pairs.
  QuasiNewton(Eigen::Index size, int pair_count) : lbfgs_(size, pair_count) {}

  /// Removes all pairs. Until there is a pair, H is `initial_scale` times the identity.
  void restart(double initial_scale) {
    lbfgs_.clear();
    scale_ = static_cast<Scalar>(initial_scale);
  }

  /// Moves `x` towards the minimum of `cost` plus the terms of `problem`, for `max_iterations` or
  /// until the gradient's norm is `tolerance` times its initial value. Returns Eq. 14 and 15 for
  /// the whole move; they are NaN if the cost at `x` is.
  Reduction minimize(Cost<Scalar>& cost, const Subproblem<Scalar>& problem, Vector<Scalar>& x,
                     int max_iterations, double tolerance = 0) {
    const double initial_value = cost(x, gradient_);
    double value = initial_value;
    gradient_ += problem.compute_coupling_gradient(x);
    start_ = x;
    initial_gradient_ = gradient_;
    const double target_norm = tolerance * gradient_.norm();
    Scalar step_length = 1;
    for (int k = 0; k < max_iterations && gradient_.norm() > target_norm; ++k) {
      step_ = -step_length * gradient_;
      lbfgs_.apply(step_, [&](Vector<Scalar>& v) { v *= scale_; });
      if ((step_.array().abs() <= min_relative_step * x.array().abs()).all()) break;
      step_length = try_step(cost, problem, x, value) ? 1 : step_length / 2;
    }
    step_ = x - start_;
    const double coupling_magnitude =
        x.cwiseAbs().dot(problem.dual.cwiseAbs() + problem.compute_coupling_gradient(x).cwiseAbs());
    return {initial_value - value - problem.compute_coupling_change(start_, step_),
            -(initial_gradient_ + gradient_).dot(step_) / 2,
            relative_rounding * (std::abs(initial_value) + std::abs(value) + coupling_magnitude)};
  }

  /// Lists the state, for checkpoints.
  void visit(auto& v) { v(lbfgs_, scale_); }

 private:
  static constexpr double relative_rounding = 100 * detail::epsilon<Scalar>;  // Of a cost's value.
  static constexpr double min_relative_step = 4 * detail::epsilon<Scalar>;

  bool try_step(Cost<Scalar>& cost, const Subproblem<Scalar>& problem, Vector<Scalar>& x,
                double& value) {
    trial_ = x + step_;
    const double trial_value = cost(trial_, gradient_change_);
    if (!std::isfinite(trial_value) || !detail::all_finite(gradient_change_)) return false;
    gradient_change_ += problem.compute_coupling_gradient(trial_) - gradient_;
    const Scalar curvature = step_.dot(gradient_change_);
    if (curvature > 0 && gradient_change_.squaredNorm() > 0) {
      lbfgs_.update(step_, gradient_change_);
      scale_ = curvature / gradient_change_.squaredNorm();
    }
    // Where rounding hides the change in F, the trapezoid rule on gradients still shows it.
    double value_change = trial_value - value + problem.compute_coupling_change(x, step_);
    if (std::abs(value_change) <=
        relative_rounding *
            (std::abs(value) + x.cwiseAbs().dot(problem.compute_coupling_gradient(x).cwiseAbs()))) {
      value_change = step_.dot(gradient_) + curvature / 2;
    }
    if (value_change > 0) return false;
    x = trial_;
    gradient_ += gradient_change_;
    value = trial_value;
    return true;
  }

  Lbfgs<Scalar> lbfgs_;
  Scalar scale_ = 1;
  Vector<Scalar> start_, initial_gradient_, gradient_, step_, trial_, gradient_change_;
};

}  // namespace daho
