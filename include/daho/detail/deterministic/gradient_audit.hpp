#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "daho/core/cost.hpp"

namespace daho::detail {

/// Step lengths are relative to 1 + |x| in each parameter.
struct GradientAuditParameters {
  double min_step_exponent = 0.75;    ///< The first step is epsilon to this power.
  double max_step = 0.1;              ///< Steps stay below this. 0 turns the audit off.
  double step_growth = 4;             ///< The factor between successive steps.
  double noise_epsilons = 100;        ///< The value's rounding error, in epsilon |value|.
  double min_signal_to_noise = 10;    ///< A smaller change of the value is skipped.
  double max_relative_error = 1e-3;   ///< A smaller error in the change confirms the gradient.
  double max_error_variation = 0.25;  ///< Two slope errors are consistent within this fraction.
  std::int64_t consistent_error_count = 3;  ///< This many in a row refute the gradient.
};

/// Whether the values of `cost` near `x` contradict its gradient, along a ray that `key` seeds.
///
/// Over a short step, even across a kink, the change in value lies between the directional
/// derivatives at the two ends. A wrong slope misses that interval in proportion to the step, which
/// neither noise nor curvature does. So the step grows until one change is inside the interval. The
/// gradient is wrong if the errors before that were consistent, and the interval has only widened
/// enough to hide them. A correct gradient takes a few evaluations.
template <class Scalar>
bool detect_gradient_mismatch(Cost<Scalar>& cost, const Vector<Scalar>& x, std::uint64_t key,
                              const GradientAuditParameters& parameters) {
  Random random(key);
  Vector<Scalar> ray(x.size());
  for (Eigen::Index k = 0; k < x.size(); ++k) {
    ray[k] = static_cast<Scalar>(random.uniform(-1, 1)) * (1 + std::abs(x[k]));
  }
  Vector<Scalar> gradient;
  Vector<Scalar> step;
  Vector<Scalar> far_gradient;
  const double value = cost(x, gradient);
  const double noise = parameters.noise_epsilons * epsilon<Scalar> * std::abs(value);
  double slope_error = 0;
  int consistent_count = 0;
  const auto is_suspect = [&] { return consistent_count == parameters.consistent_error_count; };
  for (double length = std::pow(epsilon<Scalar>, parameters.min_step_exponent);
       length < parameters.max_step; length *= parameters.step_growth) {
    step = x + static_cast<Scalar>(length) * ray;
    const double change = cost(step, far_gradient) - value;
    if (!std::isfinite(change) || !all_finite(far_gradient)) return false;
    step -= x;
    if (std::abs(change) <= parameters.min_signal_to_noise * noise) continue;
    const double near = gradient.dot(step);
    const double far = far_gradient.dot(step);
    const double error = change - std::clamp(change, std::min(near, far), std::max(near, far));
    if (std::abs(error) <= noise + parameters.max_relative_error * std::abs(change)) {
      return is_suspect() && std::abs(far - near) > std::abs(slope_error) * length / 2;
    }
    if (is_suspect()) continue;
    const bool is_consistent =
        std::abs(error - slope_error * length) < parameters.max_error_variation * std::abs(error);
    consistent_count = is_consistent ? consistent_count + 1 : 1;
    slope_error = error / length;
  }
  return is_suspect();
}

}  // namespace daho::detail
