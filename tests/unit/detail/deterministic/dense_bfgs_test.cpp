#include <daho/detail/deterministic/dense_bfgs.hpp>

#include "support/catch.hpp"

TEST_CASE("the dense inverse Hessian resets when a smaller penalty would make it indefinite") {
  daho::detail::DenseBfgs inverse(1);
  Eigen::VectorXd v = Eigen::VectorXd::Ones(1);
  inverse.apply(v, Eigen::ArrayXd::Constant(1, 4));
  inverse.update(v, -3 * v);  // A concave cost.
  inverse.apply(v.setOnes(), Eigen::ArrayXd::Constant(1, 5));
  CHECK(v[0] == Approx(1.0 / (5 - 3)));
  inverse.apply(v.setOnes(), Eigen::ArrayXd::Constant(1, 2));
  CHECK(v[0] == Approx(1.0 / 2));
}
