#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "daho/detail/deterministic/anderson_history.hpp"

namespace daho::detail::anderson {

struct Parameters {
  /// The most numbers in a state that is extrapolated. Its snapshots then take 450 MB in `double`.
  std::int64_t max_state_size = 1 << 20;
  std::int64_t history_length = capacity;  ///< The differences used, from `window` to `capacity`.
  /// The Gram matrix's diagonal is multiplied by 1 + damping, which must exceed its rounding. This
  /// is the value in `float`. For `double` it is scaled by the root of the epsilons' ratio.
  double damping = 1e-6;
};

/// Computes the Anderson coefficients on the root. It keeps the products of earlier cycles.
class CoefficientSolver {
 public:
  /// `precision` is the epsilon of the snapshots' scalar.
  explicit CoefficientSolver(const Parameters& parameters, double precision = epsilon<double>)
      : parameters_(parameters), precision_(precision) {}

  /// Returns to the state after construction.
  void reset() { *this = CoefficientSolver(parameters_, precision_); }

  /// Minimizes c.G c subject to sum(c) = 1, where G is the Gram matrix of the differences.
  /// `is_continued` says that the team's last extrapolation used this solver's coefficients.
  Coefficients compute_coefficients(const Products& products, bool is_continued) {
    const int max_kept = static_cast<int>(parameters_.history_length) - window;
    int length = is_continued ? std::clamp(length_, 0, max_kept) + window : window;
    while (count_products(length) > products.size()) length = length > window ? length - 1 : 0;
    for (int i = capacity - 1; i >= window; --i) {
      std::copy_n(gram_[i - window].begin(), capacity - window, gram_[i].begin() + window);
    }
    for_each_product(length, [&](int index, int newer, int older) {
      gram_[newer][older] = gram_[older][newer] = products[index];
    });
    const Coefficients coefficients = solve_normal_equations(length);
    length_ = coefficients.size();
    return coefficients;
  }

  /// Equal coefficients on the newest snapshots. They damp oscillations, but unlike those of
  /// `compute_coefficients` they cannot converge to an unstable fixed point.
  Coefficients compute_mean_coefficients() {
    length_ = 0;
    Coefficients coefficients(window);
    for (int age = 0; age < window; ++age) coefficients[age] = 1.0 / window;
    return coefficients;
  }

  void visit(auto& v) {
    v(gram_, length_);
    if (std::array<double, 2> safeguards{}; v.version() < 2) v(safeguards);  // No longer used.
  }

 private:
  using Matrix = std::array<std::array<double, capacity>, capacity>;

  // Solves G c = 1 by Gauss-Jordan elimination, and scales c to a sum of 1. Eigen's
  // factorizations would add to the compile time of every program that includes daho.
  [[nodiscard]] Coefficients solve_normal_equations(int length) const {
    Matrix a = gram_;
    Coefficients c(length);
    for (int i = 0; i < length; ++i) {
      a[i][i] *= 1 + parameters_.damping * std::sqrt(precision_ / epsilon<float>);
      c[i] = 1;
    }
    for (int k = 0; k < length; ++k) {
      if (!(a[k][k] > 0)) return {};
      for (int i = 0; i < length; ++i) {
        const double factor = i == k ? 0 : a[i][k] / a[k][k];
        for (int j = k; j < length; ++j) a[i][j] -= factor * a[k][j];
        c[i] -= factor * c[k];
      }
    }
    double sum = 0;
    for (int i = 0; i < length; ++i) sum += c[i] /= a[i][i];
    for (int i = 0; i < length; ++i) c[i] /= sum;
    return std::isnormal(sum) ? c : Coefficients{};
  }

  Parameters parameters_;
  double precision_;
  Matrix gram_{};
  int length_ = 0;
};

}  // namespace daho::detail::anderson
