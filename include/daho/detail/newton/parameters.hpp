#pragma once

#include <cstdint>

namespace daho::detail {

/// The tuned numbers of the team's Newton method.
struct NewtonParameters {
  /// The most parameters for which the team sums Hessians. 0 leaves every cost to ADMM.
  std::int64_t max_size = 200;
  std::int64_t trial_count = 6;  ///< The step lengths that a cycle tries, from 1 to 6.
  /// Derivatives are taken at as many trial points as fit in this many numbers, and at least one.
  std::int64_t derivative_budget = 128;

  double initial_radius = 0.3;     ///< Of the trust region where the cost is not convex, relative.
  double min_relative_size = 0.5;  ///< There a parameter's size is at least this times its start.
  double min_trust_ratio = 1e-4;   ///< A trial point with a lower ratio is rejected (Eq. 16).
  double good_trust_ratio = 0.75;  ///< Above this the radius grows, and below 1 - this it shrinks,
  double radius_factor = 2;        ///< by this factor.
  /// Whole Newton steps are tried without a line search after this many cycles of short ones.
  double watchdog_mismatch_count = 3;
  std::int64_t max_watchdog_steps = 8;  ///< The steps in one such try.
  /// The factor on the wait after such a try has failed, or after a whole search has.
  double retry_backoff = 4;

  double noise_margin = 10;  ///< The factor on every estimate of a rounding error.
  double scale_decay = 0.1;  ///< The most by which an accepted step shrinks the differences' scale.
  double max_relative_difference = 1e-4;  ///< The longest finite-difference step.
  double max_curvature_error = 0.05;  ///< A curvature with a larger relative error is not trusted,
  double difference_divisor = 30;     ///< and a robot shortens its step by this factor.

  double error_margin = 3;  ///< The error over the Newton step at a degenerate minimum, as of x^4.
  /// The cycles at a negligible step in which the derivatives may be taken again.
  std::int64_t max_refinement_count = 3;
};

}  // namespace daho::detail
