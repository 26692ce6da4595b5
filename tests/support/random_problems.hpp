#pragma once

#include <Eigen/Core>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "daho/core/random.hpp"
#include "problems.hpp"

namespace support {

/// Independent standard normal entries.
inline Eigen::MatrixXd draw_normal_matrix(int row_count, int column_count, daho::Random& random) {
  Eigen::MatrixXd result(row_count, column_count);
  for (double& entry : result.reshaped()) entry = random.normal();
  return result;
}

/// A random orthogonal matrix, by Gram-Schmidt.
inline Eigen::MatrixXd draw_rotation(int size, daho::Random& random) {
  Eigen::MatrixXd q = draw_normal_matrix(size, size, random);
  for (int k = 0; k < size; ++k) {
    for (int j = 0; j < 2 * k; ++j) q.col(k) -= q.col(j % k).dot(q.col(k)) * q.col(j % k);
    q.col(k).normalize();
  }
  return q;
}

inline std::pair<double, double> huber_loss(double r) {
  return std::abs(r) < 1 ? squared_loss(r) : std::pair(std::abs(r) - 0.5, std::copysign(1.0, r));
}

inline std::pair<double, double> pseudo_huber_loss(double r) {
  return {std::hypot(1, r) - 1, r / std::hypot(1, r)};
}

/// A family of regressions on Gaussian features.
struct RegressionFamily {
  std::string name;
  int dimension = 10;
  int row_count = 3;            ///< For each robot.
  Loss loss = squared_loss;     ///< With `softplus_loss` it is a classification.
  double condition = 1;         ///< Of the features' covariance, whose axes are rotated.
  double spread = 1;            ///< The robots' weights are log-uniform over this ratio.
  double shift = 0;             ///< Standard deviation of the mean of a robot's features.
  double outlier_fraction = 0;  ///< The fraction of targets with 20 times the noise.
  double ridge = 0;

  [[nodiscard]] Problem draw_problem(int robot_count, std::uint64_t seed) const {
    daho::Random random(daho::hash_combine(seed, robot_count, dimension, row_count));
    Eigen::MatrixXd axes = draw_rotation(dimension, random);
    for (int k = 1; k < dimension; ++k)
      axes.row(k) *= std::pow(condition, k / (2 - 2.0 * dimension));
    const Eigen::VectorXd truth = draw_normal_matrix(dimension, 1, random);
    Problem problem{name, dimension};
    for (int i = 0; i < robot_count; ++i) {
      Eigen::MatrixXd features = draw_normal_matrix(row_count, dimension, random);
      features.rowwise() += shift * draw_normal_matrix(1, dimension, random).row(0);
      LinearModel model{features.lazyProduct(axes), draw_normal_matrix(row_count, 1, random), loss,
                        std::pow(spread, random.uniform()), ridge};
      for (int r = 0; r < row_count; ++r) {
        model.b[r] =
            model.a.row(r).dot(truth) + model.b[r] * (random.uniform() < outlier_fraction ? 20 : 1);
        if (loss != softplus_loss) continue;
        model.a.row(r) *= model.b[r] > 0 ? -1 : 1;
        model.b[r] = 0;
      }
      problem.costs.emplace_back(model);
    }
    return problem;
  }
};

/// Finds a point in space from distances to beacons scattered around it.
inline Problem draw_range_problem(int robot_count, std::uint64_t seed) {
  daho::Random random(daho::hash_combine(seed, robot_count));
  Problem problem{"scattered range", 3, {}, draw_normal_matrix(3, 1, random)};
  for (int i = 0; i < robot_count; ++i) {
    const Eigen::VectorXd beacon = 10 * draw_normal_matrix(3, 1, random);
    problem.costs.push_back(
        make_range_cost(beacon, (beacon - problem.initial_guess).norm() + 0.1 * random.normal()));
  }
  return problem;
}

/// The families on which the default rule's constants were chosen, for at least 8 robots.
inline std::vector<Problem> draw_tuning_problems(int robot_count, std::uint64_t seed) {
  const std::vector<RegressionFamily> families = {
      {.name = "rotated", .dimension = 12, .row_count = 6, .condition = 100},
      {.name = "wide", .dimension = 40, .row_count = 12, .spread = 10},
      {.name = "huber",
       .dimension = 8,
       .row_count = 12,
       .loss = huber_loss,
       .outlier_fraction = 0.1},
      {.name = "classifier",
       .dimension = 20,
       .row_count = 20,
       .loss = softplus_loss,
       .ridge = 0.1}};
  std::vector<Problem> problems;
  for (const RegressionFamily& family : families)
    problems.push_back(family.draw_problem(robot_count, seed));
  return problems;
}

/// Held-out families, on which no parameter was tuned, for at least 8 robots.
inline std::vector<Problem> draw_held_out_problems(int robot_count, std::uint64_t seed) {
  const std::vector<RegressionFamily> families = {
      {.name = "ill-conditioned", .dimension = 16, .row_count = 8, .condition = 1000},
      {.name = "large ridge", .dimension = 200, .row_count = 20, .condition = 10, .ridge = 0.5},
      {.name = "shifted", .dimension = 6, .row_count = 20, .spread = 30, .shift = 1},
      {.name = "pseudo-huber",
       .dimension = 30,
       .row_count = 15,
       .loss = pseudo_huber_loss,
       .outlier_fraction = 0.2},
      {.name = "skewed classifier",
       .dimension = 10,
       .row_count = 30,
       .loss = softplus_loss,
       .condition = 10,
       .shift = 1,
       .ridge = 0.02}};
  std::vector<Problem> problems;
  for (const RegressionFamily& family : families)
    problems.push_back(family.draw_problem(robot_count, seed));
  problems.push_back(draw_range_problem(robot_count, seed));
  return problems;
}

}  // namespace support
