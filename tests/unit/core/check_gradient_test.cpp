#include <cmath>
#include <daho/core/check_gradient.hpp>

#include "keyed_cost.hpp"
#include "support/catch.hpp"

TEMPLATE_TEST_CASE("check_gradient passes a correct gradient and locates an incorrect one", "",
                   float, double) {
  using V = Eigen::Vector3<TestType>;
  for (const float unit : {1e-4F, 1.0F, 1e4F}) {
    for (const float gradient_factor : {1.0F, 0.0F, -1.0F, 1.1F, std::nanf("")}) {
      CAPTURE(unit, gradient_factor);
      const auto cost = [&](const V& x, V& gradient) {
        gradient = (x / unit).array().exp() / unit;
        gradient[1] *= gradient_factor;
        return (x / unit).array().exp().sum();
      };
      const daho::GradientCheck check = daho::check_gradient(cost, unit * V(0, 0.5F, -1));
      CHECK(check.ok == (gradient_factor == 1));
      CHECK_FALSE(check.inconclusive);
      if (gradient_factor != 1) CHECK_THAT(check.report(), ContainsSubstring("coordinate 1"));
    }
  }
}

TEST_CASE("check_gradient passes a stationary point, and a sampled cost") {
  const auto cubic = [](const Eigen::VectorXd& x, Eigen::VectorXd& gradient) {
    gradient = 3 * x.array().square();
    return x.array().cube().sum();
  };
  CHECK(daho::check_gradient(cubic, Eigen::VectorXd::Zero(2)).ok);
  CHECK(daho::check_gradient(KeyedCost{2}, Eigen::Vector2d(1, 0)).ok);
}

TEST_CASE("check_gradient is inconclusive, with the reason, where it cannot check a coordinate") {
  const auto check_inconclusive = [](const daho::GradientCheck& check, const std::string& reason) {
    CHECK(check.inconclusive);
    CHECK_FALSE(check.ok);
    CHECK_THAT(check.report(), ContainsSubstring("inconclusive") && ContainsSubstring(reason));
  };
  const auto square_root = [](const Eigen::Vector2d& x, Eigen::Vector2d& gradient) {
    gradient << 1, 7;
    return x[0] + std::sqrt(x[1]);
  };
  check_inconclusive(daho::check_gradient(square_root, Eigen::Vector2d(1, -1)), "nan at x");
  check_inconclusive(daho::check_gradient(square_root, Eigen::Vector2d(1, 0)),
                     "not finite next to x in coordinate 1");
  const auto wrong_sign = [](const Eigen::VectorXf& x, Eigen::VectorXf& gradient) {
    gradient = -x;
    return 1e6F + x.squaredNorm() / 2;
  };
  check_inconclusive(daho::check_gradient(wrong_sign, Eigen::VectorXf::Ones(2)), "rounding error");
  const auto constant = [](const Eigen::Vector2d& /*x*/, Eigen::Vector2d& /*gradient*/) {
    return 0.0;
  };
  check_inconclusive(daho::check_gradient(constant, Eigen::Vector2d(1, 1)), "changes too little");
  check_inconclusive(daho::check_gradient(KeyedCost{0}, Eigen::Vector2d(1, 1)), "weight() is 0");
}

TEST_CASE("check_gradient passes a minimum above zero, and a parameter that the cost ignores") {
  const auto cost = [](const Eigen::Vector2d& x, Eigen::Vector2d& gradient) {
    gradient[0] = 2 * x[0];
    return 5 + x[0] * x[0];
  };
  CHECK(daho::check_gradient(cost, Eigen::Vector2d(0, 1)).ok);
  CHECK(daho::check_gradient(cost, Eigen::Vector2d(1, 1)).ok);
}
