// `solve` from start to finish on small problems, where overheads dominate.
#include <daho/daho.hpp>
#include <daho/methods/nids.hpp>
#include <format>
#include <numbers>

#include "quadratic_cost.hpp"
#include "speed.hpp"
#include "support/problems.hpp"

namespace speed {
namespace {

constexpr int round_limit = 1000;
constexpr double target_error = 1e-8;  // Relative. The peers stop at the same error.
constexpr double max_nids_step = 16;   // The ends of the grid of step sizes.
constexpr double min_nids_step = 1e-5;

// The first round with every robot within `target_error`, or `max_rounds` if there is none.
template <class Method>
int count_rounds_to_target(const support::Problem& problem, const Method& method, int max_rounds) {
  const Eigen::VectorXd optimum = problem.compute_optimum();
  daho::Optimizer optimizer(daho::Graph::ring(convex_robot_count), problem, problem.get_start(), {},
                            method);
  while (optimizer.progress().round < max_rounds && optimizer.status() != daho::Status::diverged) {
    optimizer.step();
    if (support::compute_max_error(optimizer.result().parameters, optimum) <= target_error) break;
  }
  return optimizer.status() == daho::Status::diverged ? max_rounds : optimizer.progress().round;
}

template <class Method>
void time_solve(State& state, const support::Problem& problem, const daho::Options& options,
                const Method& method) {
  const daho::Graph graph = daho::Graph::ring(convex_robot_count);
  daho::Result<Eigen::VectorXd> result;
  for ([[maybe_unused]] auto iteration : state) {
    result = daho::solve(graph, problem, problem.get_start(), options, method);
  }
  state.counters["rounds"] = result.rounds;
  state.counters["error"] =
      support::compute_max_error(result.parameters, problem.compute_optimum());
}

void time_daho_to_target(State& state, const support::Problem& problem) {
  const daho::Daho method;
  time_solve(state, problem, {.max_rounds = count_rounds_to_target(problem, method, round_limit)},
             method);
}

// Like the peers, NIDS gets the best of a grid of step sizes, and the search is not timed.
void time_nids_to_target(State& state, const support::Problem& problem) {
  daho::Nids best;
  int min_rounds = round_limit;
  for (double step = max_nids_step; step > min_nids_step; step /= std::numbers::sqrt2) {
    if (const int rounds = count_rounds_to_target(problem, daho::Nids{step}, min_rounds);
        rounds < min_rounds) {
      best.step_size = step;
      min_rounds = rounds;
    }
  }
  time_solve(state, problem, {.max_rounds = min_rounds}, best);
}

template <class V>
void time_tiny_solve(State& state) {
  const daho::Graph graph = daho::Graph::ring(4);
  for ([[maybe_unused]] auto iteration : state) {
    const auto result =
        daho::solve(graph, [](int robot) { return QuadraticCost{robot}; }, V::Zero(3));
    state.counters["rounds"] = result.rounds;
  }
}

}  // namespace

void register_solve_benchmarks() {
  for (const support::Problem& problem : support::make_standard_problems(convex_robot_count)) {
    register_benchmark([=](State& state) { time_daho_to_target(state, problem); },
                       std::format("reach/{}/daho", problem.name));
    register_benchmark([=](State& state) { time_nids_to_target(state, problem); },
                       std::format("reach/{}/nids", problem.name))
        ->Iterations(50);
    // The whole call, with the rounds of the convergence test.
    for (const int threads : {1, 2}) {
      register_benchmark(
          [=](State& state) { time_solve(state, problem, {.threads = threads}, daho::Daho{}); },
          std::format("solve/{}/threads:{}", problem.name, threads));
    }
  }
  register_benchmark(time_tiny_solve<Eigen::Vector3d>, "tiny/Vector3d");
  register_benchmark(time_tiny_solve<Eigen::VectorXd>, "tiny/VectorXd");
  register_benchmark(time_tiny_solve<Eigen::Vector3f>, "tiny/Vector3f");
  register_benchmark(time_tiny_solve<Eigen::VectorXf>, "tiny/VectorXf");
}

}  // namespace speed
