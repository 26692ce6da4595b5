#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "daho/detail/newton/model.hpp"
#include "daho/detail/newton/parameters.hpp"

namespace daho::detail {

/// The sizes of the parameters and of the steps in a Newton search. They set the trust region's
/// norm and the finite-difference steps, so that neither depends on the parameters' units.
struct SearchScales {
  Eigen::VectorXd min_sizes;     ///< Lower bounds for the trust region's norm.
  Eigen::VectorXd recent_sizes;  ///< |x|, which falls by at most `scale_decay` in a step.
  Eigen::VectorXd max_sizes;     ///< The largest |x| so far.
  Eigen::VectorXd max_slopes;    ///< The largest slope or root curvature of each parameter so far.
  double step_length = 0;        ///< In the Hessian's norm, falling like `recent_sizes`.

  /// Records the `model` at `x`.
  void record_model(const Eigen::VectorXd& x, const QuadraticModel& model,
                    const NewtonParameters& parameters) {
    const bool is_first = min_sizes.size() == 0;
    if (is_first) {
      min_sizes = recent_sizes = max_sizes = max_slopes = Eigen::VectorXd::Zero(x.size());
      step_length = model.newton_length;
    }
    for (Eigen::Index k = 0; k < x.size(); ++k) {
      if (is_first) min_sizes[k] = parameters.min_relative_size * std::abs(x[k]);
      if (min_sizes[k] == 0) {  // A start of zero has no size, so it takes the distance to go.
        const double distance = model.convert_slope(k, model.gradient_terms[k]);
        recent_sizes[k] = min_sizes[k] = std::isnormal(distance) ? distance : 1;
      }
      recent_sizes[k] = std::max(recent_sizes[k], std::abs(x[k]));
      max_sizes[k] = std::max(max_sizes[k], recent_sizes[k]);
      max_slopes[k] = std::max({max_slopes[k], model.gradient_terms[k], model.root_diagonal[k]});
    }
  }

  /// Records an accepted step of this `length`. The scales fall by at most `decay`.
  void record_step(double length, double decay) {
    step_length = std::max(length, decay * step_length);
    for (double& size : recent_sizes) size *= decay;
  }

  /// Whether the costs have depended on some parameter that has no slope or curvature in `model`.
  [[nodiscard]] bool has_entered_flat_region(const QuadraticModel& model) const {
    for (Eigen::Index k = 0; k < max_slopes.size(); ++k) {
      if (max_slopes[k] > 0 && model.gradient_terms[k] == 0 && model.root_diagonal[k] == 0)
        return true;
    }
    return false;
  }

  /// The size of each parameter at `x`, in the trust region's norm.
  [[nodiscard]] Eigen::VectorXd get_sizes(Eigen::VectorXd x) const {
    for (Eigen::Index k = 0; k < x.size(); ++k) x[k] = std::max(std::abs(x[k]), min_sizes[k]);
    return x;
  }

  /// The finite-difference steps for the next derivatives near `x`: along the axes, or along the
  /// modes of an ill-conditioned `model`.
  ///
  /// In the Hessian's norm, a second-order difference of length h has the error noise / h +
  /// (h / L)^2, where the Hessian changes over a length L. The recent steps estimate L.
  [[nodiscard]] Basis compute_difference_steps(const Eigen::VectorXd& x,
                                               const QuadraticModel& model, double precision,
                                               const NewtonParameters& parameters) const {
    const double terms = model.get_largest_term(recent_sizes);
    const double scale = std::max(step_length, std::sqrt(precision) * terms);
    const double length = std::cbrt(precision * terms) * std::cbrt(scale) * std::cbrt(scale);
    const double max_relative = std::max(parameters.max_relative_difference, std::cbrt(precision));
    const bool is_diagonal = model.basis.is_diagonal;
    Eigen::VectorXd inverse_sizes(x.size());
    for (Eigen::Index k = 0; k < x.size(); ++k) {
      const double size = std::max(recent_sizes[k], model.get_scale(k));
      inverse_sizes[k] =
          1 / (model.root_diagonal[k] > 0 && size > 0 ? size : std::max(size, min_sizes[k]));
    }
    Basis steps = is_diagonal ? Basis::make_identity(x.size()) : model.basis;
    for (Eigen::Index j = 0; j < x.size(); ++j) {
      const double norm =
          is_diagonal ? model.root_diagonal[j] : std::sqrt(model.modes[j].magnitude);
      // A weak mode is long in the parameters, where the cost is far from quadratic.
      const double max_factor = max_relative / steps.sum_magnitudes(j, inverse_sizes);
      steps.scale_vector(j, length / norm > 0 ? std::min(length / norm, max_factor) : max_factor);
    }
    return steps;
  }

  [[nodiscard]] bool has_size(Eigen::Index size) const {
    return min_sizes.size() == size && recent_sizes.size() == size && max_sizes.size() == size &&
           max_slopes.size() == size;
  }

  void visit(auto& v) { v(min_sizes, recent_sizes, max_sizes, max_slopes, step_length); }
};

}  // namespace daho::detail
