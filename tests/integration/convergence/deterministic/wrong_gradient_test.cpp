#include <functional>

#include "harness.hpp"

namespace deterministic {
namespace {

TEMPLATE_TEST_CASE("a wrong gradient is reported, even if it is that of another cost", "", double,
                   float) {
  using V = daho::Vector<TestType>;
  // The correct gradient is 2 (x - center) + x.
  const std::vector<std::function<V(const V&, const V&)>> wrong_gradients{
      [](const V& x, const V& center) -> V { return x - center + x; },
      [](const V& x, const V& center) -> V { return 2 * (x - center); },
      [](const V& x, const V& center) -> V { return 2 * (center - x) - x; },
      [](const V& x, const V& /*center*/) -> V { return 3 * x; },
      [](const V& x, const V& /*center*/) -> V { return 0 * x; }};
  const int gradient_index = GENERATE(range(0, 5));
  const int robot_count = GENERATE(1, 4);
  CAPTURE(gradient_index, robot_count);
  const auto cost = [&](int i, const V& x, V& gradient) {
    const V center = V::LinSpaced(3, 1, static_cast<TestType>(2 + i));
    gradient =
        i == robot_count - 1 ? wrong_gradients[gradient_index](x, center) : V(2 * (x - center) + x);
    return (x - center).squaredNorm() + x.squaredNorm() / 2;
  };
  const auto result = solve_on_ring<TestType>(robot_count, cost, V::Zero(3));
  CHECK(result.status == Status::wrong_gradient);
  CHECK(result.failed_robot == robot_count - 1);
  CHECK_THAT(result.report(), ContainsSubstring("check_gradient"));
}

}  // namespace
}  // namespace deterministic
