#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

#include "daho/core/random.hpp"
#include "daho/core/vector.hpp"
#include "daho/graph/graph.hpp"
#include "support/random_problems.hpp"

namespace deterministic {

template <class Scalar>
using Costs =
    std::vector<std::function<double(const daho::Vector<Scalar>&, daho::Vector<Scalar>&)>>;

/// Settings of the generator of `PlantedProblem`.
struct ProblemSettings {
  int robot_count = 6;
  int dimension = 4;
  double condition = 1;     ///< The ratio of the largest curvature to the smallest.
  bool is_rotated = false;  ///< Otherwise those curvatures lie along the axes.
  bool is_robust = false;   ///< Pseudo-Huber terms in place of squares.
  double cost_scale = 1;
  double constant = 0;           ///< Added to each cost, before it is scaled.
  double unit = 1;               ///< The typical magnitude of the parameters.
  double unit_ratio = 1;         ///< Their magnitudes are log-uniform over this ratio.
  double first_entry_scale = 1;  ///< Multiplies the first entry of the optimum.
  double start = 0;              ///< Each parameter's initial value, in its unit.
  double heterogeneity = 1;      ///< Spread of the local optima around the team's.
};

/// Costs with a known optimum. Each robot has a loss and a linear term along each axis. The losses
/// are minimal at `optimum`, and the linear terms sum to zero over the team.
template <class Scalar>
struct PlantedProblem {
  using Vector = daho::Vector<Scalar>;

  Costs<Scalar> costs;
  Vector units;
  Vector optimum;

  PlantedProblem(const ProblemSettings& settings, std::uint64_t seed)
      : units(settings.dimension), optimum(units.size()) {
    daho::Random random(daho::hash_combine(seed));
    const int n = settings.dimension;
    const Eigen::Matrix<Scalar, -1, -1> axes =
        (settings.is_rotated ? support::draw_rotation(n, random) : Eigen::MatrixXd::Identity(n, n))
            .template cast<Scalar>();
    Eigen::MatrixXd linear_terms =
        settings.heterogeneity * support::draw_normal_matrix(n, settings.robot_count, random);
    Vector curvatures(n);
    for (int k = 0; k < n; ++k) {
      linear_terms.row(k).array() -= linear_terms.row(k).mean();
      curvatures[k] =
          settings.cost_scale * std::pow(settings.condition, -k / std::max(n - 1.0, 1.0));
      units[k] = settings.unit * std::pow(settings.unit_ratio, random.uniform(-0.5, 0.5));
      optimum[k] = units[k] * random.normal() * (k == 0 ? settings.first_entry_scale : 1);
    }
    for (int i = 0; i < settings.robot_count; ++i) {
      Vector weights = curvatures;
      for (Scalar& weight : weights) weight *= static_cast<Scalar>(random.uniform(0.2, 2));
      const Vector linear_term =
          curvatures.cwiseProduct(linear_terms.col(i).template cast<Scalar>());
      costs.emplace_back([=, units = units, optimum = optimum](const Vector& x, Vector& gradient) {
        auto value = static_cast<Scalar>(settings.constant * settings.cost_scale);
        gradient.setZero();
        for (int k = 0; k < n; ++k) {
          const Scalar r = axes.col(k).dot((x - optimum).cwiseQuotient(units));
          const Scalar root = settings.is_robust ? std::hypot(Scalar{1}, r) : 1;
          value += weights[k] * (settings.is_robust ? root - 1 : r * r / 2) + linear_term[k] * r;
          gradient += (weights[k] * r / root + linear_term[k]) * axes.col(k).cwiseQuotient(units);
        }
        return value;
      });
    }
  }

  /// The largest error in a parameter, relative to its magnitude or, near zero, to a tenth of its
  /// unit.
  [[nodiscard]] double compute_error(const Vector& x) const {
    return ((x - optimum).array().abs() / optimum.array().abs().max(units.array() / 10)).maxCoeff();
  }
};

inline ProblemSettings draw_settings(daho::Random& random) {
  const auto draw_factor = [&](double min_exponent, double max_exponent) {
    return random.below(2) == 0 ? 1 : std::pow(10, random.uniform(min_exponent, max_exponent));
  };
  ProblemSettings settings{.robot_count = 1 + random.below(8),
                           .dimension = 1 + random.below(random.below(5) == 0 ? 24 : 6),
                           .condition = draw_factor(0, 12),
                           .is_rotated = random.below(2) == 0,
                           .is_robust = random.below(3) == 0,
                           .cost_scale = draw_factor(-9, 9),
                           .constant = draw_factor(0, 9),
                           .unit = draw_factor(-4, 4),
                           .unit_ratio = draw_factor(0, 6)};
  settings.first_entry_scale =
      std::array{1.0, 1.0, 0.0, settings.is_rotated ? 1 : 5e6}[random.below(4)];
  settings.heterogeneity = random.below(4) == 0 ? 0 : 1;
  return settings;
}

inline daho::Graph draw_graph(int robot_count, daho::Random& random) {
  return daho::Graph::random(robot_count, std::pow(random.uniform(), 2), random.bits());
}

}  // namespace deterministic
