#pragma once

#include "daho/core/vector.hpp"

namespace daho {

/// The coupling terms that a robot's links add to its cost f in the ADMM subproblem (Eq. 5):
///
///     F(x) = f(x) + dual.x + (x - proximal_center).total_penalty (x - proximal_center) / 2
///
/// `Penalty` is a number, or an `Eigen::Array` with one for each coordinate.
template <class Scalar, class Penalty = Scalar>
struct Subproblem {
  Vector<Scalar> dual;             ///< The sum of the links' duals.
  Vector<Scalar> proximal_center;  ///< The center of the quadratic term.
  Penalty total_penalty{};         ///< The sum of the links' penalties.

  /// The gradient of F - f at `x`, as an expression.
  [[nodiscard]] auto compute_coupling_gradient(const Vector<Scalar>& x) const {
    return dual + (total_penalty * (x - proximal_center).array()).matrix();
  }

  /// The change of F - f from `x` to `x + step`. It is quadratic, so the midpoint rule is exact.
  template <class Step>
  [[nodiscard]] double compute_coupling_change(const Vector<Scalar>& x,
                                               const Eigen::MatrixBase<Step>& step) const {
    return step.dot(dual + (total_penalty * (x - proximal_center + step / 2).array()).matrix());
  }
};

/// A subproblem with a penalty for each coordinate.
template <class Scalar>
using DiagonalSubproblem = Subproblem<Scalar, Eigen::Array<Scalar, Eigen::Dynamic, 1>>;

}  // namespace daho
