#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>

#include "daho/core/vector.hpp"

namespace daho::detail {

/// The inverse Hessian H of a cost plus a diagonal penalty, as a dense matrix with the BFGS update
/// (Eq. 8). It keeps every pair, and for few parameters it is faster than the two-loop recursion.
/// It computes in `double`, since `float` loses definiteness on ill-conditioned costs.
class DenseBfgs {
 public:
  explicit DenseBfgs(Eigen::Index size) {
    penalty_.setZero(size);
    s_ = y_ = u_.setZero((size + lane_count - 1) / lane_count * lane_count);
    matrix_.setZero(u_.size(), size);
  }

  /// Drops all pairs.
  void clear() { penalty_.setZero(); }

  /// Adds a step `s` and the change `y` in the cost's gradient. Call it after `apply`.
  void update(const auto& s, const auto& y) {
    double sy = 0;
    for (Eigen::Index k = 0; k < size(); ++k) {
      s_[k] = s[k];
      y_[k] = y[k] + penalty_[k] * s_[k];
      sy += s_[k] * y_[k];
    }
    const double rho = 1 / sy;
    if (!(rho > 0 && std::isfinite(rho))) return;
    const double s_factor = (1 + rho * multiply_by_y()) / 2;
    for (Eigen::Index k = 0; k < size(); ++k) u_[k] = rho * (s_factor * s_[k] - u_[k]);
    add_rank_two_update();
  }

  /// Replaces `v` by H v, for the diagonal `penalty`.
  void apply(auto& v, const auto& penalty) {
    std::copy_n(v.data(), size(), y_.data());
    const double quadratic_form = update_penalty(penalty) ? multiply_by_y() : 0;
    if (!(quadratic_form > 0 && std::isfinite(quadratic_form))) {  // H is not positive definite.
      matrix_.setZero();
      for (Eigen::Index k = 0; k < size(); ++k) {
        penalty_[k] = penalty[k];
        matrix_(k, k) = 1 / penalty_[k];
      }
      multiply_by_y();
    }
    std::copy_n(u_.data(), size(), v.data());
  }

  [[nodiscard]] Eigen::Index size() const { return penalty_.size(); }

  void visit(auto& v) {
    const Eigen::Index expected_size = size();
    v(matrix_, penalty_);
    v.expect(size() == expected_size && matrix_.rows() == u_.size() && matrix_.cols() == size());
  }

 private:
  // Columns are padded with zeros to whole blocks, since remainder loops would dominate.
  static constexpr int lane_count = 8;
  using Block = Eigen::Array<double, lane_count, 1>;

  // Sherman-Morrison updates for the changed entries. Returns false if one is not safe: for a
  // convex cost the pivot is at least min(ratio, 1).
  bool update_penalty(const auto& penalty) {
    for (Eigen::Index k = 0; k < size(); ++k) {
      if (penalty[k] == penalty_[k]) continue;
      const double change = penalty[k] - penalty_[k];
      const double pivot = 1 + change * matrix_(k, k);
      const double ratio = penalty[k] / penalty_[k];
      if (!(std::isfinite(ratio) && pivot > std::min(ratio, 1.0) / 2)) return false;
      for (Eigen::Index i = 0; i < size(); ++i) {
        s_[i] = matrix_(i, k);
        u_[i] = -change / (2 * pivot) * s_[i];
      }
      add_rank_two_update();
      penalty_[k] = penalty[k];
    }
    return true;
  }

  // Sets u = H y, and returns u.y.
  double multiply_by_y() {
    for (Eigen::Index row = 0; row < u_.size(); row += lane_count) {
      Block sum = Block::Zero();
      for (Eigen::Index k = 0; k < size(); ++k) sum += y_[k] * Block::Map(&matrix_(row, k));
      Block::Map(&u_[row]) = sum;
    }
    return std::inner_product(y_.data(), y_.data() + size(), u_.data(), 0.0);
  }

  // H += s u' + u s'.
  void add_rank_two_update() {
    for (Eigen::Index row = 0; row < u_.size(); row += lane_count) {
      const Block s = Block::Map(&s_[row]);
      const Block u = Block::Map(&u_[row]);
      for (Eigen::Index k = 0; k < size(); ++k) {
        Block::Map(&matrix_(row, k)) += s_[k] * u + u_[k] * s;
      }
    }
  }

  Eigen::ArrayXXd matrix_;
  Eigen::ArrayXd penalty_;  // The one for which `matrix_` holds.
  Eigen::ArrayXd s_, y_, u_;
};

}  // namespace daho::detail
