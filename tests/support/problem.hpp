#pragma once

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

namespace support {

/// A team's smooth costs, and their true optimum by a central solver that shares no code with daho.
struct Problem {
  using Cost = std::function<double(const Eigen::VectorXd& x, Eigen::VectorXd& gradient)>;

  std::string name;
  int dimension = 0;
  std::vector<Cost> costs{};        ///< One for each robot.
  Eigen::VectorXd initial_guess{};  ///< The central solver's start; zero if empty.

  [[nodiscard]] int get_robot_count() const { return static_cast<int>(costs.size()); }
  [[nodiscard]] Eigen::VectorXd get_start() const { return Eigen::VectorXd::Zero(dimension); }

  /// The cost of one robot, so that a problem can be passed as `cost_of`.
  Cost operator()(int robot) const { return costs.at(robot); }

  /// The minimizer of the whole team's sum.
  [[nodiscard]] Eigen::VectorXd compute_optimum() const { return compute_optimum(list_robots()); }

  /// The minimizer of the sum over `robots`, by Newton's method with a shift that grows until the
  /// step descends. It is unique only if those robots hold enough data.
  [[nodiscard]] Eigen::VectorXd compute_optimum(const std::vector<int>& robots) const {
    Eigen::VectorXd x = initial_guess.size() > 0 ? initial_guess : get_start();
    Eigen::VectorXd gradient;
    Eigen::VectorXd next_gradient;
    for (int iteration = 0; iteration < 200; ++iteration) {
      const double value = evaluate_sum(robots, x, gradient);
      Eigen::MatrixXd hessian = estimate_hessian(robots, x, gradient);
      Eigen::VectorXd step = -hessian.ldlt().solve(gradient);
      double shift = 1e-8 * (hessian.norm() + gradient.norm());
      while (!(evaluate_sum(robots, x + step, next_gradient) <= value + 1e-13 * std::abs(value)) &&
             step.norm() > 1e-9 * x.norm()) {
        hessian.diagonal().array() += shift *= 4;
        step = -hessian.ldlt().solve(gradient);
      }
      x += step;
      if (step.norm() <= 1e-12 * x.norm()) break;
    }
    return x;
  }

  /// The summed value and gradient of `robots`.
  double evaluate_sum(const std::vector<int>& robots, const Eigen::VectorXd& x,
                      Eigen::VectorXd& gradient) const {
    gradient.setZero(dimension);
    Eigen::VectorXd robot_gradient(dimension);
    double value = 0;
    for (const int robot : robots) {
      value += costs.at(robot)(x, robot_gradient);
      gradient += robot_gradient;
    }
    return value;
  }

  /// The summed value and gradient of the whole team.
  double evaluate_sum(const Eigen::VectorXd& x, Eigen::VectorXd& gradient) const {
    return evaluate_sum(list_robots(), x, gradient);
  }

 private:
  [[nodiscard]] std::vector<int> list_robots() const {
    std::vector<int> robots(costs.size());
    std::ranges::iota(robots, 0);
    return robots;
  }

  // Forward differences suffice: their error slows Newton's method, but does not move its limit.
  [[nodiscard]] Eigen::MatrixXd estimate_hessian(const std::vector<int>& robots,
                                                 const Eigen::VectorXd& x,
                                                 const Eigen::VectorXd& gradient) const {
    Eigen::MatrixXd result(dimension, dimension);
    Eigen::VectorXd shifted_gradient;
    for (int k = 0; k < dimension; ++k) {
      const double difference_step = 1e-6 * (1 + std::abs(x[k]));
      evaluate_sum(robots, x + difference_step * Eigen::VectorXd::Unit(dimension, k),
                   shifted_gradient);
      result.col(k) = (shifted_gradient - gradient) / difference_step;
    }
    return (result + result.transpose()) / 2;
  }
};

/// The largest of the robots' relative distances from `expected`.
template <class Vectors>
double compute_max_error(const Vectors& parameters, const Eigen::VectorXd& expected) {
  double max_error = 0;
  for (const auto& x : parameters) {
    const double error = (x.template cast<double>() - expected).norm() / expected.norm();
    max_error = std::isnan(error) ? error : std::max(max_error, error);
  }
  return max_error;
}

}  // namespace support
