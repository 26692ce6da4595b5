#pragma once

#include <cstdint>
#include <format>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include "search.hpp"
#include "support/tracking_problem.hpp"

namespace convergence {

/// The least error of `Admm` over its penalty and these `relaxations`.
inline double tune_tracking_admm(const support::TrackingProblem& problem, const daho::Graph& graph,
                                 const std::vector<double>& relaxations) {
  constexpr int refinement_count = 3;
  double best = std::numeric_limits<double>::infinity();
  for (const double relaxation : relaxations) {
    const auto measure_error = [&](double penalty) {
      return problem.measure_error(
          graph, daho::Admm{.penalty = penalty, .relaxation = relaxation, .accuracy = 1e-3});
    };
    best = std::min(best, climb_constant(measure_error, 1, refinement_count).score);
  }
  return best;
}

/// A CSV table with the error of `method` in each scenario: `daho`, `admm` or `admm-relaxed`.
inline std::string format_tracking_errors(const std::string& method, const daho::Graph& graph,
                                          std::uint64_t seed) {
  if (method != "daho" && method != "admm" && method != "admm-relaxed") {
    throw std::invalid_argument(
        std::format("--method is {}, expected daho, admm or admm-relaxed with --tracking", method));
  }
  const auto relaxations = method == "admm" ? std::vector{0.5} : std::vector{0.8, 0.95};
  std::string table = "scenario,error\n";
  for (const support::TrackingScenario& scenario : support::make_tracking_scenarios()) {
    const support::TrackingProblem problem(scenario, graph.size(), seed);
    table += std::format("{},{}\n", scenario.name,
                         method == "daho" ? problem.measure_error(graph, daho::Daho{})
                                          : tune_tracking_admm(problem, graph, relaxations));
  }
  return table;
}

}  // namespace convergence
