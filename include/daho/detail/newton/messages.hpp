#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "daho/core/vector.hpp"
#include "daho/detail/deterministic/reduction.hpp"

namespace daho::detail {

/// Where the robots evaluate their costs in one cycle. Every matrix has a row for each parameter.
struct EvaluationRequest {
  Eigen::MatrixXd base{};         ///< The accepted point, as one column.
  Eigen::MatrixXd directions{};   ///< Trial point j is base + directions.col(j) * multipliers(j),
  Eigen::MatrixXd multipliers{};  ///< or uses the last direction if there are fewer.
  /// The finite-difference steps: one in each column, or one column with a step for each axis.
  /// Without any, each robot finds its own along the axes.
  Eigen::MatrixXd steps{};
  /// Derivatives are taken at this many of the first trial points, or at `base` if there are none.
  int derivative_count = 0;

  [[nodiscard]] int get_trial_count() const { return static_cast<int>(multipliers.size()); }

  /// Whether this starts a search, and so depends on no earlier request.
  [[nodiscard]] bool is_first() const { return derivative_count > 0 && steps.size() == 0; }

  [[nodiscard]] bool is_finite() const {
    return all_finite(base) && all_finite(directions) && all_finite(multipliers) &&
           all_finite(steps);
  }

  /// Trial point `index`, rounded to `Scalar`; `base` if there are no trial points.
  template <class Scalar>
  [[nodiscard]] Eigen::VectorXd get_point(int index) const {
    Eigen::VectorXd x(base.size());
    const Eigen::Index column = std::min<Eigen::Index>(index, directions.cols() - 1);
    for (Eigen::Index k = 0; k < x.size(); ++k) {
      const double step =
          index < get_trial_count() ? directions(k, column) * multipliers(index) : 0;
      x[k] = static_cast<Scalar>(base(k) + step);
    }
    return x;
  }

  /// Whether the shapes suit `size` parameters.
  [[nodiscard]] bool is_valid(Eigen::Index size) const {
    constexpr int max_trial_count = 16;
    return base.rows() == size && base.cols() == 1 && get_trial_count() <= max_trial_count &&
           !(is_first() && get_trial_count() > 0) && derivative_count >= 0 &&
           derivative_count <= std::max(get_trial_count(), 1) &&
           (get_trial_count() == 0 || (directions.rows() == size && directions.cols() > 0)) &&
           (steps.size() == 0 ||
            (steps.rows() == size && (steps.cols() == 1 || steps.cols() == size)));
  }

  void visit(auto& v) { v(base, directions, multipliers, steps, derivative_count); }
};

/// The layout of one point's column in `Evaluation::derivatives`. Each part is summed over robots.
struct DerivativeLayout {
  Eigen::Index size;  ///< The number of parameters.

  /// The gradient starts at 0, and these follow with an entry for each parameter or step.
  [[nodiscard]] Eigen::Index get_gradient_terms() const { return size; }  ///< |gradient|.
  /// A second difference of the gradient over a step so short that it is rounding noise.
  [[nodiscard]] Eigen::Index get_gradient_noise() const { return 2 * size; }
  /// The error of each diagonal entry of the Hessian.
  [[nodiscard]] Eigen::Index get_curvature_errors() const { return 3 * size; }
  /// Entry (i, j) of S' H S for the steps S, with i <= j.
  [[nodiscard]] Eigen::Index get_hessian(Eigen::Index i, Eigen::Index j) const {
    return 4 * size + j * (j + 1) / 2 + i;
  }
  [[nodiscard]] Eigen::Index get_row_count() const { return get_hessian(0, size); }
};

/// The answer to an `EvaluationRequest`: one robot's, or the sum over several.
struct Evaluation {
  /// The rows of `reductions`.
  enum Row : std::uint8_t { actual, trapezoid, nonfinite_count, row_count };

  double value = 0;        ///< At the base.
  double value_noise = 0;  ///< The rounding error of a reduction.
  /// For each trial point: value at the base - value there, the same by the trapezoid rule on the
  /// gradients, and the robots for which something there is not finite.
  Eigen::MatrixXd reductions;
  Eigen::MatrixXd derivatives;  ///< A column for each point; see `DerivativeLayout`.
  bool is_base_finite = true;
  bool is_cost_varying = false;  ///< Some cost has a slope, or is higher somewhere.

  [[nodiscard]] bool has_shape_of(const EvaluationRequest& request) const {
    return reductions.rows() == row_count && reductions.cols() == request.get_trial_count() &&
           derivatives.rows() == DerivativeLayout{request.base.size()}.get_row_count() &&
           derivatives.cols() == request.derivative_count;
  }

  /// The reduction of the cost at trial point `index` (Eq. 15), or -infinity outside its domain.
  [[nodiscard]] double get_reduction(int index) const {
    if (!is_base_finite || reductions(nonfinite_count, index) > 0)
      return -std::numeric_limits<double>::infinity();
    return select_reduction(reductions(actual, index), reductions(trapezoid, index), value_noise);
  }

  /// Sums of different shapes become empty.
  void add(const Evaluation& other) {
    value = saturate(value + other.value);
    value_noise = saturate(value_noise + other.value_noise);
    add_matrix(reductions, other.reductions);
    add_matrix(derivatives, other.derivatives);
    is_base_finite = is_base_finite && other.is_base_finite;
    is_cost_varying = is_cost_varying || other.is_cost_varying;
  }

  void visit(auto& v) {
    v(value, value_noise, reductions, derivatives, is_base_finite, is_cost_varying);
  }

 private:
  static void add_matrix(Eigen::MatrixXd& sum, const Eigen::MatrixXd& term) {
    if (sum.rows() != term.rows() || sum.cols() != term.cols()) return sum.resize(0, 0);
    for (Eigen::Index k = 0; k < sum.size(); ++k) sum(k) = saturate(sum(k) + term(k));
  }
};

}  // namespace daho::detail
