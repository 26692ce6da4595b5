#pragma once

#include <cmath>
#include <cstdint>

#include "daho/core/cost.hpp"
#include "daho/core/vector.hpp"
#include "daho/local/subproblem.hpp"

namespace daho {

/// Adam (Kingma and Ba, 2015), with that paper's constants.
template <class Scalar>
class Adam {
 public:
  /// For vectors of `size` rows.
  explicit Adam(Eigen::Index size)
      : first_moment_(Array::Zero(size)), second_moment_(Array::Zero(size)) {}

  /// Resets the moments.
  void restart() { step_count_ = 0; }

  /// Sets `to` to one step from `from`, which may be the same vector, with the learning `rate`.
  /// `gradient` may be an expression, and may read `from`.
  template <class Gradient>
  void step(const Vector<Scalar>& from, const Eigen::MatrixBase<Gradient>& gradient, double rate,
            Vector<Scalar>& to) {
    const auto t = static_cast<double>(++step_count_);
    // The moments are plain discounted sums; their scales and biases are folded in here.
    const double normalizer = std::sqrt((1 - std::pow(beta_2, t)) / (1 - beta_2));
    const auto step_size =
        static_cast<Scalar>(rate * normalizer * (1 - beta_1) / (1 - std::pow(beta_1, t)));
    const auto scaled_epsilon = static_cast<Scalar>(denominator_epsilon * normalizer);
    detail::for_each_chunk(from.size(), [&](Eigen::Index offset, Eigen::Index count) {
      auto first_moment = first_moment_.segment(offset, count);
      auto second_moment = second_moment_.segment(offset, count);
      if (step_count_ == 1) {
        first_moment = gradient.segment(offset, count);
        second_moment = first_moment.square();
      } else {
        const detail::Chunk<Scalar> g = gradient.segment(offset, count);
        first_moment = static_cast<Scalar>(beta_1) * first_moment + g;
        second_moment = static_cast<Scalar>(beta_2) * second_moment + g.square();
      }
      to.segment(offset, count) =
          from.segment(offset, count).array() -
          step_size * first_moment / (second_moment.sqrt() + scaled_epsilon);
    });
  }

  /// Eq. 9 as in DiNNO: resets the moments, and sets `to` to `step_count` steps at `rate` from
  /// `from`, on `cost` plus the terms of `problem`. Each step samples a new batch.
  void minimize(Cost<Scalar>& cost, const Subproblem<Scalar>& problem, const Vector<Scalar>& from,
                int step_count, double rate, Vector<Scalar>& to) {
    restart();
    for (int k = 0; k < step_count; ++k) {
      const Vector<Scalar>& x = k == 0 ? from : to;
      cost.sample();
      cost(x, gradient_);
      step(x, gradient_ + problem.compute_coupling_gradient(x), rate, to);
    }
  }

  /// Lists the state, for checkpoints.
  void visit(auto& v) { v(first_moment_, second_moment_, step_count_); }

 private:
  using Array = Eigen::Array<Scalar, Eigen::Dynamic, 1>;

  static constexpr double beta_1 = 0.9;
  static constexpr double beta_2 = 0.999;
  static constexpr double denominator_epsilon = 1e-8;

  Array first_moment_, second_moment_;
  std::int64_t step_count_ = 0;
  Vector<Scalar> gradient_;
};

}  // namespace daho
