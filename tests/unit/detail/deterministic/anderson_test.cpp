#include <array>
#include <daho/detail/deterministic/anderson_history.hpp>
#include <daho/detail/deterministic/anderson_solver.hpp>

#include "support/catch.hpp"
#include "support/vectors.hpp"

namespace anderson = daho::detail::anderson;

TEST_CASE("a delayed extrapolation solves a linear iteration that is distributed over two robots") {
  const int delay = GENERATE(0, 3, 10);
  const Eigen::ArrayXXd rates = support::make_vector({0.95, 0.3, 0.95, -0.5}).reshaped(2, 2);
  std::array histories{anderson::History<double>(100), anderson::History<double>(100)};
  std::array<Eigen::ArrayXXd, 2> errors{Eigen::ArrayXXd::Ones(2, 1), Eigen::ArrayXXd::Ones(2, 1)};
  anderson::Products total;
  for (int i : {0, 1}) {
    histories[i].begin_cycle(errors[i]);
    for (int step = 0; step < anderson::window + delay; ++step) {
      histories[i].take_snapshot(errors[i] *= rates.col(i), Eigen::ArrayXd::Ones(2));
    }
    i == 0 ? void(total = histories[i].compute_products())
           : total.add(histories[i].compute_products());
  }
  const auto coefficients = anderson::CoefficientSolver({}).compute_coefficients(total, false);
  for (int i : {0, 1}) {
    CHECK(errors[i].abs().maxCoeff() > 0.4);
    REQUIRE(histories[i].extrapolate(coefficients, errors[i]));
    CHECK(errors[i].abs().maxCoeff() < 1e-2);
  }
}

TEST_CASE("a robot that lacks snapshots prevents the team's extrapolation") {
  anderson::History<double> history(100);
  Eigen::ArrayXXd state = Eigen::ArrayXXd::Ones(2, 1);
  history.begin_cycle(state);
  history.take_snapshot(state * 2, Eigen::ArrayXd::Ones(2));
  anderson::Products total(anderson::count_products(12));
  total.add(history.compute_products());
  anderson::CoefficientSolver solver({});
  CHECK(solver.compute_coefficients(total, true).size() == 0);
  CHECK_FALSE(history.extrapolate(solver.compute_mean_coefficients(), state));
  CHECK((state == 1).all());
}
