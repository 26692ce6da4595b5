#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <daho/core/random.hpp>

namespace support {

/// Half the squared distance to `center`, so that a team's optimum is the mean of its centers.
struct QuadraticCost {
  Eigen::VectorXd center;

  double operator()(const Eigen::VectorXd& x, Eigen::VectorXd& gradient) const {
    gradient = x - center;
    return gradient.squaredNorm() / 2;
  }
};

/// Robot i's center is (i + 1, 2 (i + 1), ...).
inline QuadraticCost make_quadratic_cost(int robot, int dimension = 3) {
  return {(robot + 1) * Eigen::VectorXd::LinSpaced(dimension, 1, dimension)};
}

/// A sampled quadratic, whose center is noisy and drifts. The drift is state that a checkpoint must
/// keep.
struct NoisyQuadraticCost {
  float center = 0;
  float drift = 0;

  [[nodiscard]] static float sample(std::uint64_t key) {
    return static_cast<float>(daho::Random(key).uniform() - 0.5) / 16;
  }

  void begin_round(int /*round*/, const Eigen::VectorXf& x) { drift += (x[0] - drift) / 1024; }

  float operator()(const Eigen::VectorXf& x, Eigen::VectorXf& gradient, float noise) const {
    gradient = x.array() - (center + drift + noise);
    return gradient.squaredNorm() / 2;
  }

  void visit(auto& v) { v(drift); }
};

inline NoisyQuadraticCost make_noisy_cost(int robot) { return {static_cast<float>(robot + 1) / 8}; }

}  // namespace support
