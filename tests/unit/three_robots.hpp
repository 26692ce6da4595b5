#pragma once

#include <Eigen/Core>
#include <cmath>
#include <cstdint>
#include <daho/daho.hpp>

#include "support/problems.hpp"

// A problem small enough to evaluate each method's equations directly, with a column for each
// robot.
namespace three_robots {

using Optimizer = daho::Optimizer<Eigen::VectorXd>;
using TeamMatrix = Eigen::Matrix<double, 2, 3>;

inline const daho::Graph graph = daho::Graph::path(3);
inline const Eigen::Matrix3d metropolis = Eigen::Matrix3d{{2, 1, 0}, {1, 1, 1}, {0, 1, 2}} / 3;
inline const Eigen::Matrix3d laplacian{{1, -1, 0}, {-1, 2, -1}, {0, -1, 1}};
inline const TeamMatrix degrees{{1, 2, 1}, {1, 2, 1}};
inline const TeamMatrix curvatures{{1, 2, 4}, {3, 1, 2}};
inline const TeamMatrix centers{{1, -2, 3}, {2, 5, -1}};
inline const TeamMatrix zero = TeamMatrix::Zero();

inline TeamMatrix compute_gradients(const TeamMatrix& x) {
  return curvatures.cwiseProduct(x - centers);
}

// The gradient of Eq. 5 at `theta`, in a round that began at `x`.
inline TeamMatrix compute_augmented_gradients(const TeamMatrix& theta, const TeamMatrix& x,
                                              const TeamMatrix& dual, double rho) {
  return compute_gradients(theta) + dual + 2 * rho * degrees.cwiseProduct(theta - x) +
         rho * x * laplacian;
}

// Algorithm 1 of Kingma and Ba.
template <class Matrix>
struct Adam {
  Matrix m = Matrix::Zero();
  Matrix v = Matrix::Zero();
  int t = 0;

  Matrix step(const Matrix& g, double rate) {
    ++t;
    m = 0.9 * m + 0.1 * g;
    v = 0.999 * v + 0.001 * g.cwiseAbs2();
    return -rate * m.array() / (1 - std::pow(0.9, t)) /
           ((v.array() / (1 - std::pow(0.999, t))).sqrt() + 1e-8);
  }
};

// Eq. 9.
inline TeamMatrix solve_dadmm_subproblem(const TeamMatrix& x, const TeamMatrix& dual, double rho,
                                         double rate, int steps) {
  Adam<TeamMatrix> adam;
  TeamMatrix theta = x;
  for (int k = 0; k < steps; ++k)
    theta += adam.step(compute_augmented_gradients(theta, x, dual, rho), rate);
  return theta;
}

inline support::Problem make_problem() {
  support::Problem result{"three robots", 2};
  for (int i = 0; i < 3; ++i) {
    result.costs.emplace_back([i](const Eigen::VectorXd& x, Eigen::VectorXd& gradient) {
      gradient = curvatures.col(i).cwiseProduct(x - centers.col(i));
      return gradient.dot(x - centers.col(i)) / 2;
    });
  }
  return result;
}

template <class Graph, class Method>
Optimizer make_optimizer(const Graph& topology, const support::Problem& costs, const Method& method,
                         const daho::Options& options = {}) {
  return {topology, costs, costs.get_start(), options, method};
}

template <class Method>
Optimizer make_optimizer(const Method& method, const daho::Options& options = {}) {
  return make_optimizer(graph, make_problem(), method, options);
}

// Runs one round, and returns the distance of the answers from `expected`.
inline double step_and_get_error(Optimizer& optimizer, const TeamMatrix& expected) {
  optimizer.step();
  TeamMatrix x;
  for (int i = 0; i < 3; ++i) x.col(i) = optimizer.parameters(i);
  return (x - expected).norm();
}

inline daho::Result<Eigen::VectorXd> run_until_round(int rounds, Optimizer optimizer) {
  while (optimizer.progress().round < rounds && optimizer.step()) {
  }
  return optimizer.result();
}

template <class Graph, class Method>
double compute_error_after(int rounds, const Graph& topology, const support::Problem& costs,
                           const Method& method, const daho::Options& options = {}) {
  return support::compute_max_error(
      run_until_round(rounds, make_optimizer(topology, costs, method, options)).parameters,
      costs.compute_optimum());
}

// A robot's cost, with noise in the gradient that depends on the batch.
struct NoisyCost {
  support::Problem::Cost cost;
  double noise = 1;

  [[nodiscard]] Eigen::Vector2d sample(std::uint64_t key) const {
    daho::Random random(key);
    return {noise * random.normal(), noise * random.normal()};
  }

  double operator()(const Eigen::VectorXd& x, Eigen::VectorXd& gradient,
                    const Eigen::Vector2d& batch) const {
    const double value = cost(x, gradient) + batch.dot(x);
    gradient += batch;
    return value;
  }
};

template <class Method>
Optimizer make_noisy_optimizer(const Method& method, double noise,
                               const daho::Options& options = {}) {
  return {graph, [&](int i) { return NoisyCost{make_problem()(i), noise}; },
          make_problem().get_start(), options, method};
}

}  // namespace three_robots
