#pragma once

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <cmath>
#include <cstdint>
#include <daho/core/random.hpp>
#include <vector>

namespace sampled {

/// A linear regression whose robots have different inputs and coefficients, so that no local
/// optimum is near the team's.
struct Regression {
  static constexpr int row_count = 100;
  static constexpr int dimension = 6;

  std::vector<Eigen::MatrixXf> inputs;
  std::vector<Eigen::VectorXf> targets;
  std::vector<double> weights;
  float cost_scale = 1;
  double offset = 0;

  Regression(int robot_count, double optimum_scale, std::uint64_t seed) : weights(robot_count, 1) {
    daho::Random random(seed);
    const auto normal = [&] { return static_cast<float>(random.normal()); };
    for (int i = 0; i < robot_count; ++i) {
      Eigen::MatrixXf a = Eigen::MatrixXf::NullaryExpr(row_count, dimension, normal);
      a.rowwise() += Eigen::RowVectorXf::NullaryExpr(dimension, normal).eval();
      const Eigen::VectorXf local_optimum =
          1 + 0.3F * Eigen::ArrayXf::NullaryExpr(dimension, normal);
      const Eigen::VectorXf noise = 0.1F * Eigen::VectorXf::NullaryExpr(row_count, normal);
      targets.emplace_back(static_cast<float>(optimum_scale) * (a * local_optimum + noise));
      inputs.push_back(a);
    }
  }

  struct Cost {
    const Regression* problem;
    int robot;

    [[nodiscard]] static std::uint64_t sample(std::uint64_t key) { return key; }
    [[nodiscard]] double weight() const { return problem->weights[robot]; }

    double operator()(const Eigen::VectorXf& x, Eigen::VectorXf& gradient,
                      std::uint64_t key) const {
      constexpr int batch_size = 16;
      daho::Random random(key);
      double value = 0;
      for (int k = 0; k < batch_size; ++k) {
        const int row = random.below(row_count);
        const float error = problem->inputs[robot].row(row).dot(x) - problem->targets[robot][row];
        gradient +=
            problem->cost_scale * error / batch_size * problem->inputs[robot].row(row).transpose();
        value += problem->cost_scale * error * error / (2 * batch_size);
      }
      return value + problem->offset;
    }
  };

  Cost operator()(int robot) const { return {this, robot}; }

  /// The largest relative distance of an answer from the solution of the normal equations.
  [[nodiscard]] double compute_error(const std::vector<Eigen::VectorXf>& answers) const {
    Eigen::MatrixXd hessian = Eigen::MatrixXd::Zero(dimension, dimension);
    Eigen::VectorXd right_hand_side = Eigen::VectorXd::Zero(dimension);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Eigen::MatrixXd a = inputs[i].cast<double>();
      hessian += weights[i] * a.transpose() * a;
      right_hand_side += weights[i] * a.transpose() * targets[i].cast<double>();
    }
    const Eigen::VectorXd optimum = hessian.llt().solve(right_hand_side);
    double max_error = 0;
    for (const Eigen::VectorXf& x : answers) {
      max_error = std::max(max_error, (x.cast<double>() - optimum).norm() / optimum.norm());
    }
    return max_error;
  }
};

}  // namespace sampled
