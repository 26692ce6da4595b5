#pragma once

#include <algorithm>
#include <daho/daho.hpp>
#include <format>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "new_method/extra.hpp"
#include "search.hpp"
#include "tree_lbfgs.hpp"

namespace convergence {

// The values at which the searches start.
inline constexpr double initial_relative_step = 0.5;       ///< In units of 1 / curvature.
inline constexpr double initial_relative_penalty = 0.125;  ///< In units of the curvature.
inline constexpr double initial_adam_rate = 0.1;
inline constexpr double adam_rate_decay = 10;  ///< Adam's first rate over its last.
/// `target_error` over `Options::tolerance`, so that no method stops before it reaches the target.
inline constexpr double tolerance_margin = 100;

/// A problem on a graph, with the properties from which a search takes its initial value.
struct BenchmarkProblem {
  support::Problem problem;
  daho::Graph graph;
  Eigen::VectorXd optimum = problem.compute_optimum();

  /// The largest second derivative along an axis that any robot has at the optimum.
  [[nodiscard]] double compute_max_curvature() const {
    constexpr double difference_step = 1e-6;
    double max_curvature = 0;
    Eigen::VectorXd gradient(problem.dimension);
    Eigen::VectorXd shifted_gradient(problem.dimension);
    for (const auto& cost : problem.costs) {
      cost(optimum, gradient);
      for (int k = 0; k < problem.dimension; ++k) {
        cost(optimum + difference_step * Eigen::VectorXd::Unit(problem.dimension, k),
             shifted_gradient);
        max_curvature =
            std::max(max_curvature, (shifted_gradient[k] - gradient[k]) / difference_step);
      }
    }
    return max_curvature;
  }

  /// The largest eigenvalue of I - W, by power iteration.
  [[nodiscard]] double compute_laplacian_radius() const {
    constexpr int iteration_count = 1000;
    const Eigen::MatrixXd weights = daho::metropolis_matrix(graph);
    Eigen::VectorXd v = Eigen::VectorXd::LinSpaced(graph.size(), 1, graph.size()).cwiseSqrt();
    for (int k = 0; k < iteration_count; ++k) {
      v = (v - weights.lazyProduct(v)).normalized().eval();
    }
    return 1 - v.dot(weights.lazyProduct(v));
  }

  template <class Method>
  [[nodiscard]] Optimizer make_optimizer(const Method& method) const {
    return {graph,
            problem,
            problem.get_start(),
            {.tolerance = target_error / tolerance_margin, .threads = 1},
            method};
  }
};

using Candidates = std::vector<Candidate>;

/// `method`, with no constant to search.
template <class Method>
Candidates make_fixed_candidates(const BenchmarkProblem& benchmark, Method method) {
  return {{"", 0,
           [&benchmark, method](double /*unused*/) { return benchmark.make_optimizer(method); }}};
}

/// `method`, with its member `constant` searched from `initial_value`.
template <class Method>
Candidate make_searched_candidate(const BenchmarkProblem& benchmark, Method method,
                                  double Method::* constant, std::string name,
                                  double initial_value) {
  return {std::move(name), initial_value, [&benchmark, method, constant](double value) mutable {
            method.*constant = value;
            return benchmark.make_optimizer(method);
          }};
}

template <class Method>
Candidates make_step_size_candidates(const BenchmarkProblem& benchmark) {
  return {make_searched_candidate(benchmark, Method{}, &Method::step_size, "step_size",
                                  initial_relative_step / benchmark.compute_max_curvature())};
}

template <class Method>
Candidates make_penalty_candidates(const BenchmarkProblem& benchmark, const Method& method,
                                   const std::string& label_prefix = "") {
  return {make_searched_candidate(benchmark, method, &Method::penalty, label_prefix + "penalty",
                                  initial_relative_penalty * benchmark.compute_max_curvature())};
}

inline Candidates make_nids_candidates(const BenchmarkProblem& benchmark) {
  Candidates candidates;
  // The default, the largest value for which the mixing matrix is positive semidefinite, and more.
  const double radius = benchmark.compute_laplacian_radius();
  for (const double mixing : {0.5, 1 / radius, 1.25 / radius}) {
    candidates.push_back(
        make_searched_candidate(benchmark, daho::Nids{.mixing = mixing}, &daho::Nids::step_size,
                                std::format("mixing={:g} step_size", mixing),
                                initial_relative_step / benchmark.compute_max_curvature()));
  }
  return candidates;
}

inline Candidates make_relaxed_admm_candidates(const BenchmarkProblem& benchmark) {
  Candidates candidates;
  for (const double relaxation : {0.65, 0.8, 0.9, 0.97}) {
    candidates.push_back(make_penalty_candidates(benchmark, daho::Admm{.relaxation = relaxation},
                                                 std::format("relaxation={:g} ", relaxation))[0]);
  }
  return candidates;
}

inline Candidates make_tree_lbfgs_candidates(const BenchmarkProblem& benchmark) {
  const double team_curvature = benchmark.graph.size() * benchmark.compute_max_curvature();
  Candidates candidates;
  for (const int memory : {10, 100}) {
    candidates.push_back(
        make_searched_candidate(benchmark, TreeLbfgs{.memory = memory}, &TreeLbfgs::first_step,
                                std::format("memory={} first_step", memory), 1 / team_curvature));
  }
  return candidates;
}

inline Candidates make_centralized_candidates(const BenchmarkProblem& benchmark) {
  return {{"rate", initial_adam_rate, [&benchmark](double rate) {
             return daho::centralize(benchmark.graph.size(), benchmark.problem,
                                     benchmark.problem.get_start(), {},
                                     {.rate = rate, .last_rate = rate / adam_rate_decay});
           }}};
}

/// Each method's candidates, of which the best is reported. A new method is one more line.
inline std::map<std::string, std::function<Candidates(const BenchmarkProblem&)>>
get_method_registry() {
  using daho::PaperDaho;
  using daho::Phase;
  return {
      {"extra", make_step_size_candidates<Extra>},
      {"nids", make_nids_candidates},
      {"dsgd", make_step_size_candidates<daho::Dsgd>},
      {"dsgt", make_step_size_candidates<daho::Dsgt>},
      {"dlbfgs", make_step_size_candidates<daho::Dlbfgs>},
      {"admm",
       [](const BenchmarkProblem& benchmark) {
         return make_penalty_candidates(benchmark, daho::Admm{});
       }},
      {"admm-relaxed", make_relaxed_admm_candidates},
      {"dinno",
       [](const BenchmarkProblem& benchmark) {
         return make_penalty_candidates(benchmark, daho::Dinno{.steps = 5});
       }},
      {"daho-paper",
       [](const BenchmarkProblem& benchmark) {
         return make_penalty_candidates(benchmark, PaperDaho{});
       }},
      {"daho-hard-switch",
       [](const BenchmarkProblem& benchmark) {
         return make_penalty_candidates(benchmark, PaperDaho{.hard_switch = true});
       }},
      {"mlbfgs",
       [](const BenchmarkProblem& benchmark) {
         return make_penalty_candidates(benchmark, PaperDaho{.only = Phase::lbfgs});
       }},
      {"dadmm",
       [](const BenchmarkProblem& benchmark) {
         return make_penalty_candidates(benchmark, PaperDaho{.only = Phase::admm});
       }},
      {"dlas-r-ftc",
       [](const BenchmarkProblem& benchmark) {
         return make_fixed_candidates(benchmark, daho::DlasRFtc{});
       }},
      {"dlas-r-ftc-summary",
       [](const BenchmarkProblem& benchmark) {
         return make_fixed_candidates(benchmark, daho::DlasRFtcAsPublished{});
       }},
      {"tree-lbfgs", make_tree_lbfgs_candidates},
      {"centralized", make_centralized_candidates},
      {"daho",
       [](const BenchmarkProblem& benchmark) {
         return make_fixed_candidates(benchmark, daho::Daho{});
       }},
  };
}

}  // namespace convergence
