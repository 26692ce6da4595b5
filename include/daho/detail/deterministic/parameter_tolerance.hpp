#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "daho/core/vector.hpp"

namespace daho::detail {

/// Raises `maximum` to |value|. It stays finite, so that it can be sent; NaN counts as very large.
inline void update_max_abs(double& maximum, double value) {
  constexpr double saturation = 1e200;
  maximum = std::max(maximum, std::min(saturation, std::abs(value)));
}

/// The error that the perturbation test allows in one parameter x:
///
///     allowed error = tolerance * |x| + relative_noise * scale
///
/// The second term matters only near zero. The scale is the size of the terms that cancel in x.
/// Before the reference point is saved it is estimated from the run so far, which a far start
/// inflates, and it only decides when to begin. From the reference point on it is measured.
template <class Scalar>
class ParameterTolerance {
 public:
  /// Raises the scale to at least |size|.
  void include_in_scale(double size) { update_max_abs(scale_, size); }

  /// Records that the parameter is at `x`, where its entry of the cost's gradient is `slope`.
  void record_iterate(double x, double slope) {
    update_max_abs(max_abs_value_, x);
    include_in_scale(x);
    update_max_abs(max_abs_slope_, slope);
  }

  void clear_magnitudes() { max_abs_value_ = scale_ = local_optimum_distance_ = 0; }

  /// Restarts the scale from the distance to the robot's own optimum, |slope| / `curvature`.
  void set_reference(double slope, double curvature) {
    reference_slope_ = slope;
    curvature_ = curvature;
    scale_ = local_optimum_distance_ = std::fmin(max_abs_value_, std::abs(slope) / curvature);
  }

  /// How far the change from the reference point to this `slope` would move the parameter.
  [[nodiscard]] double get_displacement(double slope) const {
    return (slope - reference_slope_) / curvature_;
  }

  /// The scale counts only up to `max_abs_state`, the largest number that the robot holds. If all
  /// of those vanish, x counts as zero below epsilon^1.5 of its largest value so far.
  void update_allowed_error(double x, double max_abs_state, double tolerance,
                            double relative_noise) {
    const double noise = relative_noise * std::min(scale_, max_abs_state);
    const double zero = epsilon<Scalar> * std::sqrt(epsilon<Scalar>) * max_abs_value_;
    allowed_error_ = min_error + noise + (std::abs(x) <= zero ? zero : tolerance * std::abs(x));
  }

  [[nodiscard]] double get_allowed_error() const { return allowed_error_; }

  /// The unit of a perturbation, or `fallback` for a parameter that has always been zero. It
  /// includes the distance to the local optimum, so that robots at their own optimum respond too.
  [[nodiscard]] double get_perturbation_unit(double tolerance, double fallback) const {
    if (!(max_abs_value_ > 0)) return fallback;
    return std::max(allowed_error_, tolerance * local_optimum_distance_);
  }

  [[nodiscard]] double get_max_abs_slope() const { return max_abs_slope_; }
  [[nodiscard]] bool is_flat_at_reference() const { return reference_slope_ == 0; }

  void visit(auto& v) {
    v(max_abs_value_, scale_, local_optimum_distance_, max_abs_slope_, reference_slope_, curvature_,
      allowed_error_);
  }

 private:
  static constexpr double min_error = std::numeric_limits<Scalar>::min();

  double max_abs_value_ = 0;
  double scale_ = 0;
  double local_optimum_distance_ = 0;
  double max_abs_slope_ = 0;
  double reference_slope_ = 0;
  double curvature_ = 1;
  double allowed_error_ = min_error;
};

}  // namespace daho::detail
