#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <format>
#include <stdexcept>
#include <string>

#include "method_registry.hpp"
#include "support/sparse_problems.hpp"

namespace convergence {

struct SparseSettings {
  std::string family;  ///< One of `support::make_sparse_families`.
  int dimension = 1000;
  int round_limit = max_rounds;
};

/// The best run of `Admm` with a relaxation of 0.9: the first to reach the target, or else the one
/// that ends nearest to it.
inline TrialResult tune_sparse_admm(const BenchmarkProblem& benchmark, int round_limit) {
  constexpr double initial_penalty = 1;  // The families' curvatures are spread around 1.
  const daho::Admm method{.relaxation = 0.9, .accuracy = 1e-2};
  const Candidate candidate =
      make_searched_candidate(benchmark, method, &daho::Admm::penalty, "penalty", initial_penalty);
  TrialResult best;
  const auto compute_score = [&](double penalty) {
    const TrialResult trial = run_trial(candidate, penalty, benchmark.optimum, round_limit);
    if (trial.is_better_than(best)) best = trial;
    return trial.has_reached_target() ? trial.progress.round : round_limit + 1 + trial.error;
  };
  climb_constant(compute_score, initial_penalty, 1);
  return best;
}

/// A CSV table with the best run of `method`, which is `daho` or `admm-relaxed`.
inline std::string format_sparse_trial(const std::string& method, const daho::Graph& graph,
                                       std::uint64_t seed, const SparseSettings& settings) {
  const auto families = support::make_sparse_families();
  const auto family = std::ranges::find(families, settings.family, &support::SparseFamily::name);
  if (family == families.end()) {
    throw std::invalid_argument(std::format(
        "--sparse is {}, expected a family of tests/support/sparse_problems.hpp", settings.family));
  }
  if (method != "daho" && method != "admm-relaxed") {
    throw std::invalid_argument(
        std::format("--method is {}, expected daho or admm-relaxed with --sparse", method));
  }
  const auto [problem, optimum] = family->draw_problem(settings.dimension, graph.size(), seed);
  const BenchmarkProblem benchmark{problem, graph, optimum};
  const TrialResult trial = method == "daho"
                                ? run_trial(make_fixed_candidates(benchmark, daho::Daho{})[0], 0,
                                            optimum, settings.round_limit)
                                : tune_sparse_admm(benchmark, settings.round_limit);
  return std::format("reached,error,rounds,bytes,gradients,constants\n{:d},{},{},{},{},{}\n",
                     trial.has_reached_target(), trial.error, trial.progress.round,
                     trial.progress.bytes, trial.progress.gradients, trial.constants);
}

}  // namespace convergence
