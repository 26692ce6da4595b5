#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "daho/detail/newton/dense_algebra.hpp"
#include "daho/detail/newton/model.hpp"

namespace daho::detail {

/// The Levenberg-Marquardt steps of a model, in the norm that divides each parameter by its size:
///
///     step(damping) = -(|H| + damping I)^-1 gradient
///
/// |H| has the absolute values of H's eigenvalues (Greenstadt, 1967).
class TrustRegionCurve {
 public:
  TrustRegionCurve(const QuadraticModel& model, const Eigen::VectorXd& sizes)
      : sizes_(sizes), curvatures_(sizes.size()), slopes_(sizes.size()) {
    const Eigen::Index size = sizes.size();
    Eigen::MatrixXd left = model.basis.inverse;
    Eigen::MatrixXd right = left;
    Eigen::VectorXd gradient = Eigen::VectorXd::Zero(size);
    for (Eigen::Index k = 0; k < size; ++k) {
      for (Eigen::Index j = 0; j < size; ++j) {
        right(j, k) = model.modes[j].curvature * (left(j, k) *= sizes[k]);
        gradient[k] += model.modes[j].slope * left(j, k);
      }
    }
    Eigen::MatrixXd hessian = multiply(left, right, true);
    vectors_ = diagonalize(hessian);
    for (Eigen::Index j = 0; j < size; ++j) {
      curvatures_[j] = hessian(j, j);
      slopes_[j] = vectors_.col(j).dot(gradient);
    }
  }

  /// The step of length `radius`, or the undamped one if that is shorter.
  [[nodiscard]] Eigen::VectorXd compute_step(double radius) const {
    constexpr int bisection_count = 16;  // Of the logarithm of the damping, to under 0.2%.
    double high = slopes_.norm() / std::min(radius, 1 / epsilon<double>);
    double low = high * epsilon<double> * epsilon<double>;
    Eigen::VectorXd coefficients = Eigen::VectorXd::Zero(slopes_.size());
    for (int k = 0; k < bisection_count && low > 0; ++k) {
      const double damping = std::sqrt(low) * std::sqrt(high);
      for (Eigen::Index j = 0; j < slopes_.size(); ++j) {
        coefficients[j] = -slopes_[j] / (std::abs(curvatures_[j]) + damping);
      }
      (coefficients.norm() > radius ? low : high) = damping;
    }
    return to_step(coefficients);
  }

  /// A step of length `radius` along the most negative curvature, which leaves a saddle.
  [[nodiscard]] Eigen::VectorXd compute_escape_step(double radius) const {
    const auto j = std::ranges::min_element(curvatures_) - curvatures_.begin();
    Eigen::VectorXd coefficients = Eigen::VectorXd::Zero(slopes_.size());
    coefficients[j] = slopes_[j] > 0 ? -radius : radius;
    return to_step(coefficients);
  }

 private:
  [[nodiscard]] Eigen::VectorXd to_step(const Eigen::VectorXd& coefficients) const {
    Eigen::VectorXd step = Eigen::VectorXd::Zero(sizes_.size());
    for (Eigen::Index j = 0; j < step.size(); ++j) {
      for (Eigen::Index k = 0; k < step.size(); ++k) {
        step[k] += sizes_[k] * vectors_(k, j) * coefficients[j];
      }
    }
    return step;
  }

  Eigen::VectorXd sizes_;
  Eigen::MatrixXd vectors_;
  Eigen::VectorXd curvatures_;
  Eigen::VectorXd slopes_;
};

}  // namespace daho::detail
