#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "daho/core/vector.hpp"

namespace daho::detail {

/// Directions P, as columns, with the inverse of that matrix.
struct Basis {
  Eigen::MatrixXd vectors;
  Eigen::MatrixXd inverse;
  bool is_diagonal = true;

  static Basis make_identity(Eigen::Index size) {
    return {Eigen::MatrixXd::Identity(size, size), Eigen::MatrixXd::Identity(size, size)};
  }

  void scale_vector(Eigen::Index j, double factor) {
    for (Eigen::Index k = 0; k < vectors.rows(); ++k) {
      vectors(k, j) *= factor;
      inverse(j, k) /= factor;
    }
  }

  /// Vector `j` times `gradient`.
  [[nodiscard]] double project(Eigen::Index j, const Eigen::VectorXd& gradient) const {
    double sum = 0;
    for (Eigen::Index k = 0; k < vectors.rows(); ++k) sum += vectors(k, j) * gradient[k];
    return sum;
  }

  /// The sum of |vectors(k, j)| * weights[k].
  [[nodiscard]] double sum_magnitudes(Eigen::Index j, const Eigen::VectorXd& weights) const {
    double sum = 0;
    for (Eigen::Index k = 0; k < vectors.rows(); ++k) sum += std::abs(vectors(k, j)) * weights[k];
    return sum;
  }

  [[nodiscard]] bool has_size(Eigen::Index size) const {
    return vectors.rows() == size && vectors.cols() == size && inverse.rows() == size &&
           inverse.cols() == size;
  }

  void visit(auto& v) { v(vectors, inverse, is_diagonal); }
};

/// The quadratic model of the team's cost along one of its conjugate directions p.
struct Mode {
  enum class Kind : std::uint8_t {
    regular,     ///< The curvature is accurate.
    flat,        ///< No robot's cost has any slope or curvature along p.
    linear,      ///< Some have a slope, but the team's does not change along p.
    free,        ///< The curvature is too weak to measure, as along a gauge freedom.
    unresolved,  ///< The differences must be taken again, along p itself.
    nonsmooth,   ///< The two sides of a difference disagree, as at a kink.
  };

  Kind kind = Kind::regular;
  double curvature = 0;  ///< p.H p
  double magnitude = 0;  ///< |curvature|, or its rounding error if that is larger.
  double slope = 0;  ///< p.gradient, or 0 if that is rounding noise in a mode that is not regular.
  double noise = 0;  ///< The rounding error of `slope`.

  [[nodiscard]] bool has_curvature() const { return kind != Kind::flat && kind != Kind::linear; }

  void visit(auto& v) { v(kind, curvature, magnitude, slope, noise); }
};

/// The team's gradient and Hessian H at one point, in a basis that makes H diagonal.
///
/// The next differences are taken along that basis if H is ill-conditioned. Each cycle then refines
/// it, so that the weak curvatures become accurate however the parameters are scaled or mixed.
struct QuadraticModel {
  Basis basis;
  std::vector<Mode> modes;
  Eigen::VectorXd gradient;
  Eigen::VectorXd gradient_terms;  ///< The sum of each robot's |gradient|.
  Eigen::VectorXd gradient_noise;  ///< The measured rounding error of each entry.
  Eigen::VectorXd coupling_terms;  ///< |H| |x|, by entries.
  Eigen::VectorXd root_diagonal;   ///< The square roots of |H(k, k)|.
  Eigen::VectorXd newton_step;     ///< -|H|^-1 gradient, which descends also where H is indefinite.
  double newton_length = 0;        ///< Of that step, in the norm of |H|.

  struct StepMeasures {
    double length;
    double predicted_reduction;
  };

  /// Whether the Newton step leads to the model's minimum.
  [[nodiscard]] bool is_convex() const {
    return std::ranges::all_of(modes, [](const Mode& mode) {
      if (!mode.has_curvature() || mode.kind == Mode::Kind::free) return mode.slope == 0;
      return mode.curvature > 0 || (mode.kind == Mode::Kind::unresolved && mode.slope == 0);
    });
  }

  [[nodiscard]] bool has_negative_curvature() const {
    return std::ranges::any_of(modes, [](const Mode& mode) {
      return mode.kind == Mode::Kind::regular && mode.curvature < 0;
    });
  }

  /// The largest term that cancels in the gradient at a point whose parameters have these `sizes`,
  /// as a length in the Hessian's norm. Times epsilon, it is the gradient's rounding error.
  [[nodiscard]] double get_largest_term(const Eigen::VectorXd& sizes) const {
    double largest = 0;
    for (Eigen::Index k = 0; k < sizes.size(); ++k) {
      const double root = root_diagonal[k];
      if (root > 0)
        largest = std::max(largest, std::abs(sizes[k]) * root + gradient_terms[k] / root);
    }
    return largest;
  }

  /// The change of parameter `index` that changes its entry of the gradient by `slope`, or 0.
  [[nodiscard]] double convert_slope(Eigen::Index index, double slope) const {
    const double root = root_diagonal[index];
    return root > 0 ? slope / root / root : 0;
  }

  /// The size of the terms that cancel in parameter `index`, in its own unit.
  [[nodiscard]] double get_scale(Eigen::Index index) const {
    return convert_slope(index, gradient_terms[index] + coupling_terms[index]);
  }

  [[nodiscard]] bool has_size(Eigen::Index size) const {
    return basis.has_size(size) && std::ssize(modes) == size && gradient.size() == size &&
           gradient_terms.size() == size && gradient_noise.size() == size &&
           coupling_terms.size() == size && root_diagonal.size() == size &&
           newton_step.size() == size;
  }

  [[nodiscard]] bool has_mode(Mode::Kind kind) const {
    return std::ranges::any_of(modes, [=](const Mode& mode) { return mode.kind == kind; });
  }

  /// Sets `newton_step` and `newton_length` from the modes.
  void compute_newton_step() {
    newton_step.setZero(gradient.size());
    for (Eigen::Index j = 0; j < gradient.size(); ++j) {
      if (!modes[j].has_curvature()) continue;
      const double coefficient = -modes[j].slope / modes[j].magnitude;
      for (Eigen::Index k = 0; k < gradient.size(); ++k) {
        newton_step[k] += coefficient * basis.vectors(k, j);
      }
    }
    newton_length = measure_step(newton_step).length;
  }

  /// The length of `step` in the norm of |H|, and the reduction that the model predicts (Eq. 14).
  [[nodiscard]] StepMeasures measure_step(const Eigen::VectorXd& step) const {
    double squared_length = 0;
    double reduction = 0;
    for (Eigen::Index j = 0; j < step.size(); ++j) {
      double u = 0;
      for (Eigen::Index k = 0; k < step.size(); ++k) u += basis.inverse(j, k) * step[k];
      squared_length += modes[j].magnitude * u * u;
      reduction -= (modes[j].slope + modes[j].curvature * u / 2) * u;
    }
    return {std::sqrt(squared_length), reduction};
  }

  void visit(auto& v) {
    v(basis, modes, gradient, gradient_terms, gradient_noise, coupling_terms, root_diagonal,
      newton_step, newton_length);
  }
};

}  // namespace daho::detail
