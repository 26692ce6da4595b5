#pragma once

#include <daho/daho.hpp>
#include <utility>

#include "support/catch.hpp"
#include "support/methods.hpp"
#include "support/planted_problem.hpp"
#include "support/vectors.hpp"

namespace deterministic {

using daho::Graph;
using daho::Status;
using Eigen::VectorXd;
using support::make_vector;
using support::sign;

/// Whether this run of a test uses the Newton method. Each test that calls this runs twice.
inline bool uses_newton() { return GENERATE(true, false); }

/// All tests solve through one type of cost, so that the solver is compiled once for each scalar.
/// Without `uses_newton()`, a small cost is treated as a large one.
template <class Scalar, class Topology>
daho::Optimizer<daho::Vector<Scalar>> make_optimizer(const Topology& graph,
                                                     const Costs<Scalar>& costs,
                                                     const daho::Vector<Scalar>& start,
                                                     daho::Options options = {}) {
  options.threads = 1;
  return {graph, [&](int robot) { return costs[robot]; }, start, std::move(options),
          support::make_daho(!uses_newton())};
}

template <class Scalar, class Topology>
daho::Result<daho::Vector<Scalar>> run_to_end(const Topology& graph, const Costs<Scalar>& costs,
                                              const daho::Vector<Scalar>& start,
                                              const daho::Options& options = {}) {
  auto optimizer = make_optimizer(graph, costs, start, options);
  while (optimizer.step()) {
  }
  return optimizer.result();
}

/// Solves on a ring, where robot i's cost is `cost(i, x, gradient)`.
template <class Scalar, class F>
auto solve_on_ring(int robot_count, const F& cost, const daho::Vector<Scalar>& start,
                   const daho::Options& options = {}) {
  Costs<Scalar> costs;
  for (int i = 0; i < robot_count; ++i) {
    costs.emplace_back([=](const auto& x, auto& gradient) { return cost(i, x, gradient); });
  }
  return run_to_end(Graph::ring(robot_count), costs, start, options);
}

/// Checks that a run has converged in the second-order phase, with every robot at `optimum`.
inline void check_converged(const daho::Result<VectorXd>& result, const VectorXd& optimum) {
  INFO(result.report());
  CHECK(result.status == Status::converged);
  CHECK(support::compute_max_error(result.parameters, optimum) < 3e-8);
  CHECK_FALSE(result.blend_round);
}

}  // namespace deterministic
