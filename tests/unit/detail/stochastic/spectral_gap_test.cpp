#include <cmath>
#include <daho/detail/stochastic/spectral_gap.hpp>
#include <daho/graph/graph.hpp>
#include <numbers>
#include <vector>

#include "support/catch.hpp"
#include "support/graphs.hpp"

namespace {

using daho::Graph;
using daho::detail::SpectralGapEstimator;

double compute_link_weight(const Graph& graph, int i, int j) {
  return 1.0 / static_cast<double>(graph.neighbours(i).size() + graph.neighbours(j).size());
}

double estimate_gap(const Graph& graph) {
  std::vector<SpectralGapEstimator> robots;
  robots.reserve(graph.size());
  for (int i = 0; i < graph.size(); ++i) robots.emplace_back(i);
  for (int round = 0; round < 400; ++round) {
    for (int i = 0; i < graph.size(); ++i) {
      for (const int j : graph.neighbours(i)) {
        robots[i].add_neighbour(robots[j].get_probes(), compute_link_weight(graph, i, j));
      }
    }
    for (SpectralGapEstimator& robot : robots) robot.update_probes();
  }
  SpectralGapEstimator::Aggregate total;
  for (const SpectralGapEstimator& robot : robots) total.add(robot.get_contribution());
  return total.compute_gap(-1);
}

// By power iteration on the lazy random walk, with its constant mode projected out.
double compute_true_gap(const Graph& graph) {
  Eigen::MatrixXd weights = Eigen::MatrixXd::Zero(graph.size(), graph.size());
  for (int i = 0; i < graph.size(); ++i) {
    for (const int j : graph.neighbours(i)) weights(i, j) = compute_link_weight(graph, i, j);
  }
  const Eigen::VectorXd degrees = weights.rowwise().sum();
  Eigen::VectorXd mode = Eigen::VectorXd::LinSpaced(graph.size(), 1, graph.size()).cwiseSqrt();
  for (int k = 0; k < 2000; ++k) {
    mode.array() -= mode.dot(degrees) / degrees.sum();
    mode.normalize();
    mode = ((mode + weights.lazyProduct(mode).cwiseQuotient(degrees)) / 2).eval();
  }
  return 1 - mode.norm();
}

}  // namespace

TEST_CASE("the estimate of the spectral gap is at least the gap, and at most 3 times it") {
  CHECK(compute_true_gap(Graph::complete(10)) == Approx(5.0 / 9));
  CHECK(compute_true_gap(Graph::ring(20)) == Approx((1 - std::cos(std::numbers::pi / 10)) / 2));
  std::vector<Graph> graphs{Graph::complete(10), Graph::star(10), Graph::ring(20), Graph::path(10),
                            support::make_lollipop_graph(12, 3)};
  for (int seed = 1; seed <= 20; ++seed) graphs.push_back(Graph::random(12, seed / 50.0, seed));
  for (const Graph& graph : graphs) {
    const double ratio = estimate_gap(graph) / compute_true_gap(graph);
    CAPTURE(graph.size(), graph.links());
    CHECK(ratio >= 0.999);
    CHECK(ratio <= 3);
  }
  CHECK(estimate_gap(Graph::ring(1)) == -1);
}
