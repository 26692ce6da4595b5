#pragma once

#include "daho/core/vector.hpp"
#include "daho/local/subproblem.hpp"

namespace daho {

/// ADMM's links as published (Eq. 5 and 6), with one dual for all of a robot's links.
///
/// The team's duals must sum to zero. A message that is lost one way breaks that permanently, and
/// the robots then agree on a wrong point.
template <class Scalar>
class SummedDual {
 public:
  /// Starts with a dual of `size` zeros.
  explicit SummedDual(Eigen::Index size) {
    problem_.dual.setZero(size);
    problem_.proximal_center.setZero(size);
  }

  /// Adds the link to a neighbour that sent `neighbour_x`, at a robot that sent `x`.
  void add(const Vector<Scalar>& x, const Vector<Scalar>& neighbour_x) {
    if (degree_++ == 0) {
      get_residual_sum() = x - neighbour_x;
    } else {
      get_residual_sum() += x - neighbour_x;
    }
  }

  /// Ends the round at `x`: dual += `penalty` * sum of (x - x_j) (Eq. 6). Returns Eq. 5's terms,
  /// which are valid until the next `add`.
  Subproblem<Scalar>& update(const Vector<Scalar>& x, double penalty) {
    if (degree_ > 0) {
      problem_.dual += static_cast<Scalar>(penalty) * get_residual_sum();
      problem_.proximal_center = x - static_cast<Scalar>(0.5 / degree_) * get_residual_sum();
    }
    problem_.total_penalty = static_cast<Scalar>(2 * penalty * degree_);
    degree_ = 0;
    return problem_;
  }

  /// Lists the state, for checkpoints.
  void visit(auto& v) { v(problem_.dual); }

 private:
  // The sum of x - x_j. It shares the center's storage, to keep one vector less in the cache.
  Vector<Scalar>& get_residual_sum() { return problem_.proximal_center; }

  Subproblem<Scalar> problem_;
  int degree_ = 0;
};

}  // namespace daho
