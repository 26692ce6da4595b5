#include <cmath>
#include <daho/daho.hpp>

#include "support/catch.hpp"
#include "unit/three_robots.hpp"

using three_robots::TeamMatrix;

TEST_CASE("the summary's DLAS-R-FTC update and our variant follow their equations") {
  const bool follows_summary = GENERATE(true, false);
  auto optimizer = follows_summary
                       ? three_robots::make_optimizer(daho::DlasRFtcAsPublished{0.1, 0.5, 0.25})
                       : three_robots::make_optimizer(daho::DlasRFtc{0.1, 0.5, 0.25});
  TeamMatrix x = three_robots::zero;
  Eigen::Array3d eta(0.1, 0.1, 0.1);
  Eigen::Array3d growth(1e6, 1e6, 1e6);
  Eigen::Array3d filtered(0, 0, 0);
  for (int round = 0; round < 5; ++round) {
    const TeamMatrix g = three_robots::compute_gradients(x);
    const TeamMatrix s =
        follows_summary ? TeamMatrix(-eta.mean() * g)
                        : TeamMatrix(-g.rowwise().mean().replicate<1, 3>() / eta.inverse().mean());
    x += s;
    CHECK(three_robots::step_and_get_error(optimizer, x) < 1e-12);
    const Eigen::Array3d secant = (three_robots::compute_gradients(x) - g)
                                      .colwise()
                                      .norm()
                                      .cwiseQuotient(s.colwise().norm())
                                      .transpose();
    filtered = round == 0 ? secant : 0.75 * secant + 0.25 * filtered;
    const Eigen::Array3d next = ((1 + growth).sqrt() * eta).min(0.5 / filtered);
    growth = next / eta;
    eta = next;
  }
  CHECK(optimizer.progress().exchanges == 5 * (2 * 3 - 1));
}

TEST_CASE("DLAS-R-FTC reaches 1e-8 at every spread, on a directed ring and on a grid") {
  const auto problem = support::make_diagonal_problem(20, GENERATE(1, 100, 1e4));
  CHECK(three_robots::compute_error_after(80, daho::Digraph::ring(20), problem, daho::DlasRFtc{}) <
        1e-8);
  CHECK(three_robots::compute_error_after(80, daho::Graph::grid(4, 5), problem, daho::DlasRFtc{}) <
        1e-8);
}

TEST_CASE("DLAS-R-FTC stays at the optimum once its secants are rounding noise") {
  CHECK(three_robots::compute_error_after(3000, three_robots::graph, three_robots::make_problem(),
                                          daho::DlasRFtc{}) < 1e-12);
}

TEST_CASE("DLAS-R-FTC takes each secant on one batch") {
  const auto result =
      three_robots::run_until_round(200, three_robots::make_noisy_optimizer(daho::DlasRFtc{}, 0.1));
  CHECK(support::compute_max_error(result.parameters,
                                   three_robots::make_problem().compute_optimum()) < 0.1);
}

TEST_CASE("the summary's DLAS-R-FTC update takes each robot to its own optimum") {
  const auto result = three_robots::run_until_round(
      300, three_robots::make_optimizer(daho::DlasRFtcAsPublished{}, {.max_rounds = 300}));
  CHECK(result.status == daho::Status::max_rounds);
  for (int i = 0; i < 3; ++i)
    CHECK((result.parameters[i] - three_robots::centers.col(i)).norm() < 1e-8);
}

TEST_CASE("DLAS-R-FTC reports a disconnected graph") {
  const auto split = daho::Digraph::from_edges(3, {{0, 1}, {1, 0}});
  const auto result = three_robots::run_until_round(
      5, three_robots::make_optimizer(split, three_robots::make_problem(), daho::DlasRFtc{}));
  CHECK(result.mean.isZero());
  CHECK_THAT(result.report(), ContainsSubstring("Check that the graph is connected"));
}
