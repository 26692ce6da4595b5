#include <daho/local/subproblem.hpp>

#include "support/catch.hpp"

TEST_CASE("a subproblem is Eq. 5 without the cost") {
  const daho::Subproblem<double> problem{Eigen::Vector2d(1, -2), Eigen::Vector2d(3, 0), 4};
  const Eigen::VectorXd x = Eigen::Vector2d(1, 1);
  CHECK(problem.compute_coupling_gradient(x) == Eigen::Vector2d(-7, 2));
  // At (1, 1) it is -1 + 2 * 5, and at (2, 3) it is -4 + 2 * 10.
  CHECK(problem.compute_coupling_change(x, Eigen::Vector2d(1, 2)) == 7);
}
