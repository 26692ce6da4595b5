#include <cmath>
#include <daho/local/soft_switch.hpp>

#include "support/catch.hpp"

TEST_CASE("the soft switch blends by Eq. 17 for T* rounds, and never returns to L-BFGS") {
  daho::SoftSwitch soft_switch({0.7, 0.8, 10, 0.1, 0.9, 0, 2});
  soft_switch.update(0.75);
  CHECK(soft_switch.get_phase() == daho::Phase::lbfgs);
  CHECK(soft_switch.get_blend_weight() == 0);
  soft_switch.update(0.6);
  CHECK(soft_switch.get_blend_weight() == Approx(0.1 + 0.8 / (1 + std::exp(-2))));
  soft_switch.update(0.8);
  CHECK(soft_switch.get_phase() == daho::Phase::blend);
  CHECK(soft_switch.get_blend_weight() == Approx(0.5));
  for (int i = 0; i < 3; ++i) soft_switch.update(1);
  CHECK(soft_switch.get_phase() == daho::Phase::admm);
  CHECK(soft_switch.get_blend_weight() == 1);
}

TEST_CASE("a hard switch has no blend, and a low ratio ends a soft one") {
  daho::SoftSwitch hard_switch({.blend_rounds = 0});
  hard_switch.update(0.6);
  CHECK(hard_switch.get_phase() == daho::Phase::admm);
  daho::SoftSwitch soft_switch({});
  soft_switch.update(0);
  CHECK(soft_switch.get_phase() == daho::Phase::blend);
  soft_switch.update(0);
  CHECK(soft_switch.get_phase() == daho::Phase::admm);
}
