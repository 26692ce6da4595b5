#include <cmath>

#include "harness.hpp"
#include "support/tracking_problem.hpp"

namespace deterministic {
namespace {

TEST_CASE("a cost that changes every few rounds is tracked, and converges when it stops") {
  double drift = 0;
  Costs<double> costs;
  for (int robot = 0; robot < 8; ++robot) {
    costs.emplace_back([&, robot](const VectorXd& x, VectorXd& gradient) {
      gradient = x.array() - (robot + drift);
      return gradient.squaredNorm() / 2;
    });
  }
  auto optimizer = make_optimizer(Graph::ring(8), costs, make_vector({0, 0}));
  for (int frame = 0; frame < 40; ++frame) {
    drift += 1;
    for (int robot = 0; robot < 8; ++robot) optimizer.cost_changed(robot);
    for (int round = 0; round < 10; ++round) optimizer.step();
    if (frame >= 10) CHECK(std::abs(optimizer.parameters(3)[0] - (3.5 + drift)) < 1);
  }
  while (optimizer.step()) continue;
  check_converged(optimizer.result(), VectorXd::Constant(2, 3.5 + drift));
}

TEST_CASE("a sliding-window tracker has less error than ADMM at any penalty") {
  const Graph graph = Graph::ring(8);
  const support::TrackingProblem problem(
      {.name = "tracker", .window = 6, .measures_range = GENERATE(false, true)}, graph.size(), 3);
  const double error = problem.measure_error(graph, daho::Daho{});
  for (const double penalty : {0.5, 1.0, 2.0, 4.0, 8.0}) {
    CAPTURE(penalty);
    CHECK(error < problem.measure_error(graph, daho::Admm{.penalty = penalty, .accuracy = 1e-3}));
  }
}

TEST_CASE("predicting the drift does not raise the error, however short a frame is") {
  const Graph graph = Graph::path(8);
  const support::TrackingProblem problem({.name = "tracker",
                                          .window = 5,
                                          .frame_count = 150,
                                          .warm_up_frame_count = 75,
                                          .rounds_per_frame = GENERATE(1, 3, 10)},
                                         graph.size(), 3);
  daho::Daho without_prediction;
  without_prediction.parameters.deterministic.max_prediction = 0;
  CHECK(problem.measure_error(graph, daho::Daho{}) <=
        problem.measure_error(graph, without_prediction));
}

}  // namespace
}  // namespace deterministic
