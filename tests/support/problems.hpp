#pragma once

#include <Eigen/Core>
#include <cmath>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "problem.hpp"

namespace support {

/// The value and the slope of a loss at one residual.
using Loss = std::pair<double, double> (*)(double residual);

inline std::pair<double, double> squared_loss(double r) { return {r * r / 2, r}; }

/// log(1 + exp(r)).
inline std::pair<double, double> softplus_loss(double r) {
  return {std::max(r, 0.0) + std::log1p(std::exp(-std::abs(r))), 1 / (1 + std::exp(-r))};
}

/// The cost `weight * sum(loss(a x - b)) + ridge / 2 * |x|^2`.
struct LinearModel {
  Eigen::MatrixXd a;
  Eigen::VectorXd b;
  Loss loss = squared_loss;
  double weight = 1;
  double ridge = 0;

  double operator()(const Eigen::VectorXd& x, Eigen::VectorXd& gradient) const {
    double value = ridge / 2 * x.squaredNorm();
    gradient = ridge * x;
    for (Eigen::Index row = 0; row < a.rows(); ++row) {
      const auto [term, slope] = loss(a.row(row).dot(x) - b[row]);
      value += weight * term;
      gradient += weight * slope * a.row(row).transpose();
    }
    return value;
  }
};

/// Half the squared residual of a distance measured from `beacon`. It is not convex.
inline Problem::Cost make_range_cost(const Eigen::VectorXd& beacon, double measured_distance) {
  return [=](const Eigen::VectorXd& x, Eigen::VectorXd& gradient) {
    const double residual = (x - beacon).norm() - measured_distance;
    gradient = residual * (x - beacon).normalized();
    return residual * residual / 2;
  };
}

/// A deterministic pseudo-random value in [-1, 1], for robot `i`, row `r` and parameter `k`.
inline double generate_feature(int i, int r, int k) {
  return std::sin(1 + 3 * i + 7 * r + 5 * k + (i + 1) * (r + 2) * (k + 3));
}

/// Separable quadratics in 10 parameters. The last robot's curvature is `spread` times the first
/// robot's.
inline Problem make_diagonal_problem(int robot_count, double spread = 1) {
  Problem problem{"diagonal " + std::to_string(std::lround(spread)), 10};
  for (int i = 0; i < robot_count; ++i) {
    Eigen::ArrayXd curvature(10);
    Eigen::ArrayXd center(10);
    for (int k = 0; k < 10; ++k) {
      curvature[k] = std::pow(spread, i / std::max(robot_count - 1.0, 1.0)) *
                     std::pow(10, -k / 9.0) * (1 + std::sin(1 + 3 * i + 7 * k) / 2);
      center[k] = 1 + std::cos(2 * i + 5 * k);
    }
    problem.costs.emplace_back([=](const Eigen::VectorXd& x, Eigen::VectorXd& gradient) {
      gradient = curvature * (x.array() - center);
      return (curvature * (x.array() - center).square()).sum() / 2;
    });
  }
  return problem;
}

/// Least squares in 10 parameters. The optimum is unique once the team has 10 rows.
inline Problem make_least_squares_problem(int robot_count, int row_count = 3) {
  Problem problem{"least squares", 10};
  for (int i = 0; i < robot_count; ++i) {
    LinearModel model{Eigen::MatrixXd(row_count, 10), Eigen::VectorXd(row_count)};
    for (int r = 0; r < row_count; ++r) {
      model.b[r] = std::cos(2 * i + 5 * r) / 2;
      for (int k = 0; k < 10; ++k) {
        model.a(r, k) = generate_feature(i, r, k);
        model.b[r] += model.a(r, k) * (1 + std::cos(k));
      }
    }
    problem.costs.emplace_back(model);
  }
  return problem;
}

/// Logistic regression in 6 parameters, in which each robot sees one class only.
inline Problem make_logistic_problem(int robot_count) {
  Problem problem{"logistic", 6};
  for (int i = 0; i < robot_count; ++i) {
    const double label = i % 2 == 0 ? 1 : -1;
    Eigen::MatrixXd a = Eigen::MatrixXd::Ones(10, 6);
    for (int r = 0; r < 10; ++r) {
      for (int k = 0; k < 5; ++k) a(r, k) = generate_feature(i, r, k) + 0.4 * label * std::cos(k);
    }
    problem.costs.emplace_back(
        LinearModel{-label * a, Eigen::VectorXd::Zero(10), softplus_loss, 0.1, 0.01});
  }
  return problem;
}

/// Finds a point near (3, 2) from one distance for each robot. It needs at least 3 robots.
inline Problem make_range_problem(int robot_count) {
  const Eigen::Vector2d target(3, 2);
  Problem problem{"range", 2, {}, target};
  for (int i = 0; i < robot_count; ++i) {
    const double angle = 2 * std::numbers::pi * i / robot_count;
    const Eigen::VectorXd beacon =
        (10 + 3 * std::sin(1 + 3 * i)) * Eigen::Vector2d(std::cos(angle), std::sin(angle));
    problem.costs.push_back(
        make_range_cost(beacon, (beacon - target).norm() + 0.1 * std::cos(2 + 5 * i)));
  }
  return problem;
}

/// The problems above, for a team of at least 4.
inline std::vector<Problem> make_standard_problems(int robot_count) {
  return {make_diagonal_problem(robot_count),      make_diagonal_problem(robot_count, 100),
          make_diagonal_problem(robot_count, 1e4), make_least_squares_problem(robot_count),
          make_logistic_problem(robot_count),      make_range_problem(robot_count)};
}

}  // namespace support
