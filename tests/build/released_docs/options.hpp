// Frozen at release 0.1.0. Never edit this file to follow a rename: see ../CMakeLists.txt.

// The names in docs/options.md, docs/troubleshooting.md and docs/deterministic-rule.md.
#pragma once

#include <cmath>
#include <daho/daho.hpp>
#include <limits>
#include <vector>

#include "fixture.hpp"

namespace released_docs {

inline void check_options_and_result() {
  expect(daho::Options{}.max_rounds == 20'000 && daho::Options{}.seed == 0);
  daho::Progress last;
  const daho::Options options{.max_rounds = 1000,
                              .tolerance = 1e-7,
                              .threads = 1,
                              .seed = 3,
                              .network = {},
                              .observer =
                                  [&](const daho::Progress& progress) {
                                    last = progress;
                                    return true;
                                  },
                              .processes = {}};
  const auto result = daho::solve(daho::Graph::ring(4), cost_of, start, options, daho::Daho{});
  expect(result.status == daho::Status::converged && result.counted == 4);
  expect(is_optimal(result.mean, 4) && is_optimal(result.parameters[3], 4));
  expect(result.rounds == last.round && result.exchanges == last.exchanges);
  expect(result.bytes == last.bytes && result.gradients == last.gradients);
  expect(!result.blend_round && !result.switch_round && result.disagreement < 1e-6);
  expect(result.report().contains("converged"));
  expect(last.status == daho::Status::converged && last.phase == daho::Phase::lbfgs);
  expect(last.blend == 0 && last.trust_ratio > 0 && last.step_size >= 0);
  expect(std::abs(last.cost - 2.5) < 1e-3);
  expect(throws<std::invalid_argument>(
      [] { return daho::solve(daho::Graph::ring(4), cost_of, start, {.max_rounds = -1}); }));
}

inline void check_statuses() {
  using daho::Status;
  const daho::Graph ring = daho::Graph::ring(3);
  daho::Optimizer optimizer(ring, cost_of, start, {.max_rounds = 2});
  expect(optimizer.progress().status == Status::running);
  while (optimizer.step()) continue;
  expect(optimizer.result().status == Status::max_rounds);
  expect(optimizer.iterate(0) == optimizer.parameters(0));

  const auto stop = [](const daho::Progress&) { return false; };
  expect(daho::solve(ring, cost_of, start, {.observer = stop}).status == Status::stopped);

  const daho::Graph disconnected = daho::Graph::from_edges(3, {{0, 1}});
  const auto partial = daho::solve(disconnected, cost_of, start);
  expect(!disconnected.connected() && partial.status == Status::partial && partial.counted == 2);

  // Robot 1 multiplies its value, but not its gradient, by `factor`.
  const auto solve_with_factor = [&](double factor) {
    const auto make_cost = [=](int robot) {
      return [=](const Eigen::VectorXd& x, Eigen::VectorXd& gradient) {
        return (robot == 1 ? factor : 1) * QuadraticCost{3 * robot * robot}(x, gradient);
      };
    };
    return daho::solve(ring, make_cost, start);
  };
  const auto diverged = solve_with_factor(std::numeric_limits<double>::quiet_NaN());
  expect(diverged.status == Status::diverged && diverged.failed_robot == 1);
  const auto mismatched = solve_with_factor(2);
  expect(mismatched.status == Status::wrong_gradient && mismatched.failed_robot == 1);
  static_assert(Status::stalled != Status::converged);
}

inline void check_graphs() {
  using daho::Digraph;
  using daho::Graph;
  const std::vector<Eigen::Vector2d> points{{0, 0}, {1, 0}, {2, 0}, {2, 1}, {1, 1}, {0, 1}};
  for (const Graph& graph :
       {Graph::ring(6), Graph::path(6), Graph::star(6), Graph::complete(6), Graph::grid(2, 3),
        Graph::torus(2, 3), Graph::from_edges(6, {{0, 1}, {1, 2}, {2, 3}, {3, 4}, {3, 5}}),
        Graph::random(6, 0.3, 1), Graph::within_radius(points, 1)}) {
    expect(graph.connected() && is_optimal(daho::solve(graph, cost_of, start).mean, 6));
  }
  const auto links_at = [](int round) { return round % 2 == 0 ? Graph::ring(6) : Graph::path(6); };
  expect(is_optimal(daho::solve(daho::ChangingGraph(6, links_at), cost_of, start).mean, 6));
  for (const Digraph& graph : {Digraph::ring(3), Digraph::from_edges(3, {{0, 2}, {2, 1}, {1, 0}}),
                               Digraph::random(3, 0.3, 1)}) {
    const auto result = daho::solve(graph, cost_of, start, {.max_rounds = 200}, daho::DlasRFtc{});
    expect(is_optimal(result.mean, 3));
  }
}

/// A cost with every optional member. Robot 1 has three times the weight of robot 0.
struct FullCost {
  int robot = 0;
  int* last_round = nullptr;

  [[nodiscard]] double sample(std::uint64_t key) const {
    return daho::Random(key).uniform(-0.01, 0.01);
  }
  double operator()(const Eigen::VectorXd& x, Eigen::VectorXd& gradient, double noise) const {
    return QuadraticCost{robot}(x.array() + noise, gradient);
  }
  [[nodiscard]] double weight() const { return 1 + 2 * robot; }
  void begin_round(int round, const Eigen::VectorXd& /*x*/) const { *last_round = round; }
  void visit(auto& v) { v(robot); }
};

inline void check_cost_members() {
  int last_round = 0;
  const auto make_cost = [&](int robot) {
    return daho::SampledCost<double>(FullCost{robot, &last_round});
  };
  const auto result = daho::solve(daho::Graph::path(2), make_cost, start,
                                  {.max_rounds = 500, .threads = 1}, daho::Daho{.steps = 5});
  expect(result.status == daho::Status::max_rounds && last_round == 499);
  expect(result.mean.isApprox(Eigen::Vector2d(1.75, 2), 0.01));
}

}  // namespace released_docs
