#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "daho/detail/newton/scales.hpp"

namespace daho::detail {

/// For each parameter of a point x: the error that `converged` allows, and the error that rounding
/// in the gradient causes, which is H^-1 times the robots' measured noise.
///
/// The allowed error is tolerance * |x|. A parameter near zero has no size of its own, so it is
/// also allowed the rounding error of its entry of the gradient, over its own curvature. That
/// excuses cancellation, but not the noise that an ill-conditioned Hessian amplifies.
struct ErrorBounds {
  Eigen::VectorXd allowed;
  Eigen::VectorXd noise;

  /// `precision` is the epsilon of the costs' scalar.
  ErrorBounds(const Eigen::VectorXd& x, const QuadraticModel& model, const SearchScales& scales,
              double tolerance, double precision, const NewtonParameters& parameters)
      : allowed(x.size()), noise(Eigen::VectorXd::Zero(x.size())) {
    for (Eigen::Index j = 0; j < x.size(); ++j) {
      const Mode& mode = model.modes[j];
      for (Eigen::Index k = 0; mode.kind == Mode::Kind::regular && k < x.size(); ++k) {
        noise[k] += mode.noise / mode.magnitude * std::abs(model.basis.vectors(k, j));
      }
    }
    const double margin = std::min(std::pow(parameters.noise_margin, 2),
                                   tolerance / precision / parameters.noise_margin);
    for (Eigen::Index k = 0; k < x.size(); ++k) {
      const double rounding = margin * (precision * model.get_scale(k) +
                                        model.convert_slope(k, std::abs(model.gradient_noise[k])));
      // If every term vanishes with x, it counts as zero below epsilon^1.5 of its largest size.
      const double zero = precision * std::sqrt(precision) * scales.max_sizes[k];
      allowed[k] =
          std::max({tolerance * std::abs(x[k]), rounding, std::abs(x[k]) <= zero ? zero : 0});
    }
  }

  /// Whether each entry of |factor * error| is at most that of allowed + noise_factor * noise.
  [[nodiscard]] bool contain(const Eigen::VectorXd& error, double factor = 1,
                             double noise_factor = 0) const {
    for (Eigen::Index k = 0; k < error.size(); ++k) {
      if (!(factor * std::abs(error[k]) <= allowed[k] + noise_factor * noise[k])) return false;
    }
    return true;
  }
};

}  // namespace daho::detail
