#include <daho/detail/stochastic/adaptive_average.hpp>

#include "support/catch.hpp"

TEST_CASE("the iterate average reduces noise, limits a burst of outliers, and tracks a shift") {
  const Eigen::VectorXd units = Eigen::Vector2d::Ones();
  daho::detail::AdaptiveIterateAverage<double> average(Eigen::Vector2d::Zero());
  const auto add_iterates = [&](int count, double position) {
    for (int t = 0; t < count; ++t) {
      average.add(Eigen::Vector2d(position, t % 2 == 0 ? 0.1 : -0.1), units, {});
    }
  };
  add_iterates(4000, 0);
  CHECK(average.get_value().norm() < 1e-3);
  add_iterates(4, 1000);
  CHECK(average.get_value()[0] < 120);
  add_iterates(150, 1000);
  CHECK(average.get_value()[0] > 980);  // The plain mean of 200 would be at 540.
}
