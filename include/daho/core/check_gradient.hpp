#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include "daho/core/cost.hpp"

namespace daho {

/// The outcome of `check_gradient`, at the coordinate that agreed least or could not be checked.
struct GradientCheck {
  bool ok = true;  ///< The gradient was confirmed. If not, it is wrong or `inconclusive`.
  Eigen::Index coordinate = 0;
  double given = 0;           ///< What the cost wrote.
  double measured = 0;        ///< What differences of its value gave.
  double error = 0;           ///< Their relative difference, beyond what rounding explains.
  bool inconclusive = false;  ///< The gradient was neither confirmed nor refuted.
  std::string reason{};       ///< Why the check is inconclusive.

  explicit operator bool() const { return ok; }

  /// A one-line description.
  [[nodiscard]] std::string report() const {
    if (ok) return "The gradient agrees with finite differences.\n";
    if (inconclusive)
      return detail::make_string("The gradient check is inconclusive: ", reason, ".\n");
    return detail::make_string("The gradient is wrong: coordinate ", coordinate, " is ", given,
                               ", but finite differences give ", measured, ".\n");
  }
};

namespace detail {

// Compares the gradient at one point with central differences.
template <class Scalar>
class GradientChecker {
 public:
  struct Parameters {
    Eigen::Index max_coordinate_count = 1000;  ///< With more, an evenly spaced subset is checked.
    /// The steps, relative to max(1, |x[k]|), in the order in which they are tried.
    std::array<double, 9> relative_steps{1e-3, 1e-5, 1e-2, 1e-4, 1e-7, 1e-1, 1e-9, 1e0, 1e2};
    /// Longer steps are for parameters in large units. Their truncation error is unknown, so they
    /// can confirm a slope that no other step resolves, but never refute or bound one.
    double max_local_step = 1e-1;
    double value_error_ulps = 8;  ///< The assumed relative error of the value, in epsilons.
    double max_relative_uncertainty = 0.1;  ///< A slope with less uncertainty is resolved.
    /// The relative error allowed is `truncation_factor` * cbrt(epsilon) + `min_tolerance`.
    double truncation_factor = 0.5, min_tolerance = 1e-5;
  };

  GradientChecker(Cost<Scalar> cost, Vector<Scalar> x) : cost_(std::move(cost)), x_(std::move(x)) {}

  // A coordinate whose slope is below the rounding error passes if its error bound is small
  // against the largest slope that was confirmed.
  GradientCheck check_gradient() {
    cost_.begin_round(0, x_);
    cost_.sample();
    value_ = cost_(x_, gradient_);
    if (x_.size() == 0) return make_inconclusive({}, "x is empty");
    if (cost_.has_zero_weight()) return make_inconclusive({}, "the cost's weight() is 0");
    if (!std::isfinite(value_)) {
      return make_inconclusive(
          {}, make_string("the cost is ", value_, " at x; choose a point in its domain"));
    }
    GradientCheck worst;
    CoordinateCheck least_certain;
    double max_confirmed_slope = 0;
    const Eigen::Index count = std::min(x_.size(), parameters_.max_coordinate_count);
    for (Eigen::Index i = 0; i < count; ++i) {
      const CoordinateCheck check =
          check_coordinate(i * (x_.size() - 1) / std::max<Eigen::Index>(count - 1, 1));
      max_confirmed_slope = std::max(max_confirmed_slope, check.confirmed_slope);
      if (check.result.inconclusive) {
        if (check.error_bound >= least_certain.error_bound) least_certain = check;
      } else if (!check.result.ok && (worst.ok || !(check.result.error <= worst.error))) {
        worst = check.result;
      }
    }
    if (!worst.ok || is_resolved(max_confirmed_slope, least_certain.error_bound)) return worst;
    const Eigen::Index k = least_certain.result.coordinate;
    return make_inconclusive(
        least_certain.result,
        std::isinf(least_certain.error_bound)
            ? make_string("the cost is not finite next to x in coordinate ", k,
                          "; choose a point inside its domain")
            : make_string(
                  "in coordinate ", k, " the cost, ", value_,
                  ", changes too little against its rounding error; choose a point where it is "
                  "steeper, remove a constant term, or use double"));
  }

 private:
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  struct Difference {
    double slope;           // (f(x + h) - f(x - h)) / 2h.
    double slope_change;    // |f(x + h) - 2 f(x) + f(x - h)| / 2h.
    double rounding_error;  // Of either.
  };

  struct CoordinateCheck {
    GradientCheck result;
    double confirmed_slope = 0;  // The magnitude against which the gradient was confirmed.
    double error_bound = 0;      // On the gradient's absolute error, if the result is inconclusive.
  };

  [[nodiscard]] bool is_resolved(double slope, double uncertainty) const {
    return uncertainty < parameters_.max_relative_uncertainty * slope;
  }

  static GradientCheck make_inconclusive(GradientCheck check, std::string reason) {
    check.ok = false;
    check.inconclusive = true;
    check.reason = std::move(reason);
    return check;
  }

  Difference compute_difference(Eigen::Index k, double step) {
    const Scalar center = x_[k];
    const auto high = static_cast<Scalar>(center + step);
    const auto low = static_cast<Scalar>(center - step);
    x_[k] = high;
    const double above = cost_(x_, unused_gradient_);
    x_[k] = low;
    const double below = cost_(x_, unused_gradient_);
    x_[k] = center;
    const double width = high - low;
    return {(above - below) / width, std::abs(above - 2 * value_ + below) / width,
            parameters_.value_error_ulps * epsilon<Scalar> * (std::abs(above) + std::abs(below)) /
                width};
  }

  // No one step suits every scale, so a coordinate passes if any step confirms it. If no step
  // resolves the slope, x may be stationary, and the slopes next to it give the scale.
  CoordinateCheck check_coordinate(Eigen::Index k) {
    const double tolerance =
        parameters_.truncation_factor * std::cbrt(epsilon<Scalar>) + parameters_.min_tolerance;
    const double given = gradient_[k];
    GradientCheck best{false, k, given, given, infinity};
    CoordinateCheck unresolved{make_inconclusive({false, k, given}, {}), 0, infinity};
    bool is_refuted = !std::isfinite(given);
    for (const double relative_step : parameters_.relative_steps) {
      const bool is_local = relative_step <= parameters_.max_local_step;
      if (!is_local && is_refuted) break;
      const double step = relative_step * std::max<double>(1, std::abs(x_[k]));
      const double coarse = compute_difference(k, 2 * step).slope;
      const auto [fine, slope_change, noise] = compute_difference(k, step);
      const double measured = (4 * fine - coarse) / 3;  // Richardson extrapolation.
      if (!std::isfinite(measured)) continue;
      const double deviation = std::abs(measured - given);
      const double scale = std::max(std::abs(given), std::abs(fine));
      if (std::isfinite(given) && !is_resolved(scale, noise)) {
        if (!is_local) continue;
        unresolved.error_bound = std::min(unresolved.error_bound, deviation + noise);
        if (is_resolved(slope_change, deviation + noise)) {
          unresolved.confirmed_slope = std::max(unresolved.confirmed_slope, slope_change);
        }
        continue;
      }
      const double error =
          std::isfinite(given) ? std::max(0.0, deviation - noise) / scale : infinity;
      if (error <= tolerance) return {{true, k, given, measured, error}, scale};
      if (!is_local) continue;
      if (error < best.error || !std::isfinite(best.measured))
        best = {false, k, given, measured, error};
      is_refuted = true;
    }
    return is_refuted ? CoordinateCheck{best} : unresolved;
  }

  Parameters parameters_;
  Cost<Scalar> cost_;
  Vector<Scalar> x_, gradient_, unused_gradient_;
  double value_ = 0;
};

}  // namespace detail

/// Compares a cost's gradient at `x` with finite differences of its value: in every coordinate, or
/// in 1000 spread evenly. A sampled cost is checked on one batch. Choose a point away from kinks.
///
/// It calls `begin_round(0, x)` on a copy of the cost, or through a `std::ref` on the cost itself.
template <class F, class Point>
GradientCheck check_gradient(F cost, const Eigen::MatrixBase<Point>& x) {
  using V = VectorFor<Point>;
  if constexpr (detail::check_cost_type<F, V>()) {
    return detail::GradientChecker<typename V::Scalar>(detail::erase_cost<V>(std::move(cost)), x)
        .check_gradient();
  }
  return {};
}

}  // namespace daho
