#include <daho/core/cost.hpp>

#include "keyed_cost.hpp"
#include "support/catch.hpp"

TEST_CASE("a type-erased cost applies its weight, counts evaluations, and keeps its batch") {
  auto unweighted = daho::detail::erase_cost<Eigen::Vector2d>(KeyedCost{1});
  auto weighted = daho::detail::erase_cost<Eigen::Vector2d>(KeyedCost{3});
  const Eigen::VectorXd x = Eigen::Vector2d(1, 1);
  Eigen::VectorXd gradient;
  unweighted.sample();
  weighted.sample();
  const double value = unweighted(x, gradient);
  CHECK(unweighted(x, gradient) == value);
  CHECK(weighted(x, gradient) == Approx(3 * value));
  CHECK(gradient[1] == Approx(3 * value));
  unweighted.sample();
  CHECK(unweighted(x, gradient) != value);
  CHECK(unweighted.evaluations() == 3);
  CHECK_THROWS_WITH(daho::detail::erase_cost<Eigen::Vector2d>(KeyedCost{-1}).sample(),
                    ContainsSubstring("weight() is -1"));
}

TEST_CASE("a gradient of the wrong size is rejected") {
  auto cost = daho::detail::erase_cost<Eigen::VectorXd>([](const auto& /*x*/, auto& gradient) {
    gradient.setZero(2);
    return 0.0;
  });
  Eigen::VectorXd gradient;
  CHECK_THROWS_WITH(cost(Eigen::VectorXd::Zero(3), gradient), ContainsSubstring("gradient is 2"));
}

TEST_CASE("a cost that cannot return its gradient does not satisfy CostOf") {
  using V = Eigen::VectorXd;
  STATIC_REQUIRE(daho::CostOf<double (*)(const V&, V&), V>);
  STATIC_REQUIRE_FALSE(daho::CostOf<double (*)(const V&, V), V>);
  STATIC_REQUIRE_FALSE(daho::CostOf<double (*)(const V&), V>);
}
