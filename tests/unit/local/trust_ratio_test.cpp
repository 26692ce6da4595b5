#include <cmath>
#include <daho/local/trust_ratio.hpp>

#include "support/catch.hpp"

TEST_CASE("the trust ratio is Eq. 16, clamped, and 1 within rounding noise") {
  CHECK(daho::Reduction{1, 4}.get_ratio() == 0.25);
  CHECK(daho::Reduction{9, 4}.get_ratio() == 1);
  CHECK(daho::Reduction{-1, 4}.get_ratio() == 0);
  CHECK(daho::Reduction{-1, -4}.get_ratio() == 0);
  CHECK(daho::Reduction{std::nan(""), 4}.get_ratio() == 0);
  CHECK(daho::Reduction{-1e-17, 1e-17, 1e-15}.get_ratio() == 1);
  daho::TrustRatio trust({.smoothing = 0.9});
  trust.update({-1e6, 1});
  CHECK(trust.get_value() == Approx(0.9));
}
