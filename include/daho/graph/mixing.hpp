#pragma once

#include <Eigen/Core>
#include <algorithm>

#include "daho/graph/graph.hpp"

namespace daho {

/// The Metropolis weight of a link, from the degrees of its ends (Xiao and Boyd, 2004). A robot's
/// own weight is 1 minus the sum of its links' weights.
constexpr double metropolis_weight(int degree, int other_degree) {
  return 1.0 / (1 + std::max(degree, other_degree));
}

/// The symmetric, doubly stochastic matrix of a graph's Metropolis weights, for analysis.
inline Eigen::MatrixXd metropolis_matrix(const Graph& graph) {
  const auto degree = [&](int robot) { return static_cast<int>(graph.neighbours(robot).size()); };
  Eigen::MatrixXd weights = Eigen::MatrixXd::Identity(graph.size(), graph.size());
  for (int i = 0; i < graph.size(); ++i) {
    for (const int j : graph.neighbours(i)) {
      weights(i, j) = metropolis_weight(degree(i), degree(j));
      weights(i, i) -= weights(i, j);
    }
  }
  return weights;
}

}  // namespace daho
