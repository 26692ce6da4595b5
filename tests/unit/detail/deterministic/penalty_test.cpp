#include <daho/detail/deterministic/penalty.hpp>

#include "support/catch.hpp"
#include "support/vectors.hpp"

TEST_CASE("the penalty changes only when far from balance, and does not fall on concave costs") {
  daho::detail::BlockPenalty penalty;
  penalty.initialize(daho::detail::sum_curvature(support::make_vector({1, 100}), 2, {}), 5, {});
  const double initial_value = penalty.get_value(0, 2);
  CHECK(penalty.get_value(1, 2) == Approx(100 * initial_value));
  const auto make_sums = [&](double ratio) {
    return daho::detail::sum_curvature(
        support::make_vector({ratio * initial_value, ratio * initial_value * 100}).cwiseAbs2(), 1,
        {});
  };
  CHECK_FALSE(penalty.balance(make_sums(2), {}));
  auto concave = make_sums(1.0 / 16);
  concave.concavity = 0.2;
  CHECK_FALSE(penalty.balance(concave, {}));
  CHECK(penalty.balance(make_sums(1.0 / 16), {}));
  CHECK(penalty.get_value(0, 2) == Approx(initial_value / 4));
}
