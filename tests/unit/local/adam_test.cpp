#include <daho/local/adam.hpp>

#include "support/catch.hpp"
#include "unit/three_robots.hpp"

TEST_CASE("Adam follows its equations on a vector of several chunks") {
  using LongVector = Eigen::Matrix<double, 1100, 1>;
  LongVector expected = LongVector::LinSpaced(-1, 2);
  Eigen::VectorXd x = expected;
  daho::Adam<double> adam(x.size());
  three_robots::Adam<LongVector> reference;
  for (int k = 0; k < 4; ++k) {
    expected += reference.step(3 * expected, 0.1);
    adam.step(x, 3 * x, 0.1, x);
    CHECK((x - expected).norm() < 1e-12);
  }
}
