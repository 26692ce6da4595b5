#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "daho/core/cost.hpp"

namespace daho::detail {

/// Distances on a ray from x are in each parameter, and |x| is the largest magnitude in x.
struct CurvatureProbeParameters {
  std::int64_t ray_count = 8;          ///< The random rays in one pass.
  std::int64_t pass_count = 6;         ///< Of the equilibration. 1 is plain row norms.
  double min_distance = 1e-9;          ///< A ray starts at this distance,
  double min_distance_epsilons = 100;  ///< plus this many times epsilon |x|.
  double max_relative_distance = 1e8;  ///< It ends at this times 1 + |x|.
  double distance_growth = 16;         ///< The factor between successive distances.
  double min_gradient_change = 0.01;   ///< The relative change of the gradient that ends a ray.
  double max_nonlinearity = 0.5;    ///< A ray is linear if its last two secants agree within this.
  double local_secant_length = 10;  ///< In units of sqrt(epsilon) times each parameter.
};

/// Finite-difference measurements of a cost around the point `x`. A ray is followed as far as
/// needed, so the results do not depend on the parameters' units.
template <class Scalar>
struct CurvatureProbe {
  Cost<Scalar>& cost;
  const Vector<Scalar>& x;
  const CurvatureProbeParameters& parameters;
  std::uint64_t key;  ///< Seeds the rays.

  /// The RMS rate of change of each entry of the gradient along random rays. For a quadratic that
  /// is about the norm of each row of the Hessian, and for a linear cost it is zero.
  ///
  /// A row's norm mixes the units of all the parameters that it couples. So each of `pass_count`
  /// passes scales the rays by the last estimate^-1/2, which halves the logarithm of that error
  /// (Ruiz's equilibration, from matrix-vector products alone). That assumes a quadratic, so
  /// there is one pass unless the gradient is linear along most rays.
  [[nodiscard]] Eigen::ArrayXd estimate_curvature(std::int64_t pass_count) const {
    Random random(key);
    Eigen::ArrayXd curvature = Eigen::ArrayXd::Zero(x.size());
    Rays rays{.scales = Eigen::ArrayXd::Ones(x.size())};
    for (int pass = 0; pass < pass_count && follow_rays(random, rays); ++pass) {
      double max_curvature = 0;
      for (Eigen::Index k = 0; k < x.size(); ++k) {
        // A pass that sees no change in a parameter leaves its earlier estimate.
        const double estimate = std::sqrt(rays.squared_changes[k] / rays.squared_steps[k]);
        if (std::isnormal(estimate)) curvature[k] = estimate;
        max_curvature = std::max(max_curvature, curvature[k]);
      }
      if (2 * rays.linear_count <= parameters.ray_count) break;
      for (Eigen::Index k = 0; k < x.size(); ++k) {
        if (curvature[k] > 0) rays.scales[k] = std::sqrt(max_curvature / curvature[k]);
      }
    }
    return curvature;
  }

  /// Raises each entry of `curvature` to that parameter's secant over a small relative step from
  /// `x`, where the cost has this `gradient`. A ray that is long enough to move a large parameter
  /// can step over all the curvature of a small one.
  void include_local_secants(const Vector<Scalar>& gradient, Eigen::ArrayXd& curvature) const {
    const double relative_step = parameters.local_secant_length * std::sqrt(epsilon<Scalar>);
    const Vector<Scalar> point = static_cast<Scalar>(1 - relative_step) * x;
    Vector<Scalar> other_gradient;
    cost(point, other_gradient);
    for (Eigen::Index k = 0; k < x.size(); ++k) {
      const double secant = std::abs(double{other_gradient[k] - gradient[k]} / (point[k] - x[k]));
      if (std::isfinite(secant)) curvature[k] = std::max(curvature[k], secant);
    }
  }

  /// Whether the cost exceeds `value`, its value at `x`, anywhere on a random line through `x`.
  /// That tells a flat minimum from a plateau on which the gradient has underflowed.
  [[nodiscard]] bool detect_increase(double value) const {
    Random random(key);
    Vector<Scalar> direction(x.size());
    for (Scalar& entry : direction) entry = static_cast<Scalar>(random.uniform(-1, 1));
    Vector<Scalar> gradient;
    for (double distance = get_min_distance(); distance < get_max_distance();
         distance *= parameters.distance_growth) {
      for (const double offset : {distance, -distance}) {
        const Vector<Scalar> point = x + static_cast<Scalar>(offset) * direction;
        if (cost(point, gradient) > value) return true;
      }
    }
    return false;
  }

 private:
  struct Rays {
    Eigen::ArrayXd scales;             // Of each parameter's steps; 1 for the stiffest.
    Eigen::ArrayXd squared_steps{};    // For each unit of distance, summed over the rays.
    Eigen::ArrayXd squared_changes{};  // Of the gradient, over those steps.
    double distance = 0;   // The shortest at which the first pass saw a change; 0 until then.
    int linear_count = 0;  // The rays of the first pass along which the gradient is linear.
  };

  [[nodiscard]] double get_min_distance() const {
    return parameters.min_distance +
           parameters.min_distance_epsilons * epsilon<Scalar> * get_max_abs(x.data(), x.size());
  }

  [[nodiscard]] double get_max_distance() const {
    return parameters.max_relative_distance * (1.0 + get_max_abs(x.data(), x.size()));
  }

  // Makes one pass, and returns whether any ray gave secants. Only the first pass
  // searches for the distance: on a cost that is linear in some parameter, a search along scaled
  // rays would go further in each pass.
  bool follow_rays(Random& random, Rays& rays) const {
    rays.squared_steps.setZero(x.size());
    rays.squared_changes.setZero(x.size());
    Vector<Scalar> direction(x.size());
    double shortest = 0;
    for (int ray = 0; ray < parameters.ray_count; ++ray) {
      for (Eigen::Index k = 0; k < x.size(); ++k) {
        direction[k] = static_cast<Scalar>(random.uniform(-1, 1) * rays.scales[k]);
      }
      double distance = add_ray(direction, 1, rays);
      if (distance == 0) distance = add_ray(direction, -1, rays);
      if (distance > 0 && (shortest == 0 || distance < shortest)) shortest = distance;
    }
    rays.distance = shortest;
    return shortest > 0;
  }

  // Adds the secants at the first distance where the gradient changes, and returns that distance,
  // or 0. Points on the ray are compared with each other, because x may be on a kink.
  double add_ray(const Vector<Scalar>& direction, double sign, Rays& rays) const {
    const double growth = parameters.distance_growth;
    const bool is_search = rays.distance == 0;
    const double first_distance = is_search ? get_min_distance() : rays.distance / growth;
    const double max_distance = get_max_distance() / get_max_abs(rays.scales.data(), x.size());
    Vector<Scalar> point;
    Vector<Scalar> near_gradient;
    Vector<Scalar> far_gradient;
    Vector<Scalar> last_change;
    for (double distance = first_distance; distance < max_distance; distance *= growth) {
      near_gradient.swap(far_gradient);
      point = x + static_cast<Scalar>(sign * distance) * direction;
      const double value = cost(point, far_gradient);
      if (!std::isfinite(value) || !all_finite(far_gradient)) return 0;
      if (distance == first_distance) continue;
      const double threshold =
          parameters.min_gradient_change * get_max_abs(near_gradient.data(), x.size());
      const Vector<Scalar>& change = near_gradient -= far_gradient;
      const double max_change = get_max_abs(change.data(), x.size());
      if (is_search && max_change <= threshold) {
        last_change = change;
        continue;
      }
      double mismatch = 0;
      for (Eigen::Index k = 0; k < last_change.size(); ++k) {
        mismatch = std::max(mismatch, std::abs(change[k] - growth * last_change[k]));
      }
      if (is_search && mismatch <= parameters.max_nonlinearity * max_change) ++rays.linear_count;
      for (Eigen::Index k = 0; k < x.size(); ++k) {
        rays.squared_steps[k] += std::pow(direction[k], 2);
        rays.squared_changes[k] += std::pow(change[k] / (distance - distance / growth), 2);
      }
      return distance;
    }
    return 0;
  }
};

}  // namespace daho::detail
