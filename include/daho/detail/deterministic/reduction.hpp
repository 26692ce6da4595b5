#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "daho/core/vector.hpp"

namespace daho::detail {

/// The nearest finite number, since messages hold no others. NaN becomes 0.
inline double saturate(double number) {
  constexpr double max = std::numeric_limits<double>::max();
  return !std::isnan(number) ? std::clamp(number, -max, max) : 0;
}

/// The reduction of the team's cost at a trial point (Eq. 15). Where the `actual` change in value
/// and the `trapezoid` rule on the gradients agree within the values' `noise`, the latter is the
/// more precise.
inline double select_reduction(double actual, double trapezoid, double noise) {
  return std::abs(actual - trapezoid) <= noise ? trapezoid : actual;
}

/// The product of `gradient` with the step from the point `from` to the point `to`.
template <class Scalar>
double compute_slope(const Vector<Scalar>& gradient, const Vector<Scalar>& from,
                     const Vector<Scalar>& to) {
  double slope = 0;
  for (Eigen::Index k = 0; k < from.size(); ++k) slope += gradient[k] * (double{to[k]} - from[k]);
  return slope;
}

/// The fraction of a finite-difference step over which a second difference is only rounding noise.
template <class Scalar>
double get_noise_fraction() {
  return std::sqrt(std::sqrt(epsilon<Scalar>));
}

}  // namespace daho::detail
