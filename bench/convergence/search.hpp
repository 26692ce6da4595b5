#pragma once

#include <algorithm>
#include <cmath>
#include <daho/daho.hpp>
#include <format>
#include <functional>
#include <limits>
#include <string>
#include <tuple>
#include <vector>

#include "support/problem.hpp"

namespace convergence {

using Optimizer = daho::Optimizer<Eigen::VectorXd>;

inline constexpr double target_error = 1e-8;  ///< The relative error that every robot must reach.
inline constexpr int max_rounds = 2000;       ///< A trial ends after this many rounds,
inline constexpr double divergence_error = 1e6;  ///< or at this relative error.

inline constexpr int indices_per_octave = 8;  ///< The grid has this many values per factor of 2.
inline constexpr int max_octaves = 12;        ///< The coarse search goes at most this far each way,
inline constexpr int max_octaves_without_gain = 3;  ///< and at most this far past its best value.

/// A method with at most one constant to search.
struct Candidate {
  std::string label;         ///< The fixed constants as name=value, then this one's name.
  double initial_value = 0;  ///< Where the search starts; 0 if there is nothing to search.
  std::function<Optimizer(double)> make_optimizer;
};

/// The final state of one run with one value of the constant.
struct TrialResult {
  std::string constants{};
  double error = std::numeric_limits<double>::infinity();  ///< Relative; the maximum over robots.
  daho::Progress progress{};

  [[nodiscard]] bool has_reached_target() const { return error <= target_error; }
  [[nodiscard]] bool is_better_than(const TrialResult& other) const {
    return get_sort_key() < other.get_sort_key();
  }

 private:
  [[nodiscard]] std::tuple<int, double> get_sort_key() const {
    return {has_reached_target() ? progress.round : max_rounds + 1, error};
  }
};

/// Runs until every robot is within `target_error` of `optimum`, or for `round_limit` rounds.
inline TrialResult run_trial(const Candidate& candidate, double value,
                             const Eigen::VectorXd& optimum, int round_limit) {
  Optimizer optimizer = candidate.make_optimizer(value);
  TrialResult result{value > 0 ? std::format("{}={:g}", candidate.label, value) : ""};
  for (bool is_running = true; is_running;) {
    is_running = optimizer.step();
    result.progress = optimizer.progress();
    result.error = 0;
    for (int i = 0; i < optimizer.size(); ++i) {
      result.error = std::max(result.error, (optimizer.parameters(i) - optimum).norm());
    }
    result.error /= optimum.norm();
    is_running = is_running && !result.has_reached_target() && result.error < divergence_error &&
                 result.progress.round < round_limit;
  }
  return result;
}

/// The best trial on the grid initial_value * 2^(k / indices_per_octave). A coarse search steps by
/// octaves in each direction. If it reaches `target_error`, a fine search halves the stride.
inline TrialResult search_constant(const Candidate& candidate, const Eigen::VectorXd& optimum) {
  TrialResult best = run_trial(candidate, candidate.initial_value, optimum, max_rounds);
  if (candidate.initial_value == 0) return best;
  int best_index = 0;
  const auto try_index = [&](int k) {
    const double factor = std::exp2(static_cast<double>(k) / indices_per_octave);
    const int round_limit = best.has_reached_target() ? best.progress.round : max_rounds;
    const TrialResult trial =
        run_trial(candidate, candidate.initial_value * factor, optimum, round_limit);
    if (trial.is_better_than(best)) std::tie(best, best_index) = std::tie(trial, k);
  };
  constexpr int octave = indices_per_octave;
  constexpr int max_index = max_octaves * octave;
  constexpr int margin = max_octaves_without_gain * octave;
  // An error above 1 means that every trial so far diverged, so smaller values are still needed.
  for (int k = -octave; k >= -max_index && (k >= best_index - margin || best.error > 1);
       k -= octave) {
    try_index(k);
  }
  for (int k = octave; k <= max_index && k <= best_index + margin; k += octave) try_index(k);
  for (int stride = octave / 2; stride > 0 && best.has_reached_target(); stride /= 2) {
    const int center = best_index;
    try_index(center - stride);
    try_index(center + stride);
  }
  return best;
}

/// A value of a constant, and the score of a run with it. Lower is better.
struct ScoredValue {
  double value = 0;
  double score = 0;
};

/// A local minimum of `compute_score(value)`, for runs too long for `search_constant`. It steps
/// from `initial_value` by factors of 4 while the score falls, and then refines `refinement_count`
/// times.
ScoredValue climb_constant(const auto& compute_score, double initial_value, int refinement_count) {
  ScoredValue best{initial_value, compute_score(initial_value)};
  const auto try_factor = [&](double factor) {
    const ScoredValue next{best.value * factor, compute_score(best.value * factor)};
    const bool is_better = next.score < best.score;
    if (is_better) best = next;
    return is_better;
  };
  double factor = 4;
  const double direction = try_factor(factor) ? factor : 1 / factor;
  while (try_factor(direction)) continue;
  for (int k = 0; k < refinement_count; ++k) {
    factor = std::sqrt(factor);
    if (!try_factor(factor)) try_factor(1 / factor);
  }
  return best;
}

}  // namespace convergence
