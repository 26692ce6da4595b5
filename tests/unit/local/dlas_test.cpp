#include <cmath>
#include <daho/local/dlas.hpp>

#include "support/catch.hpp"

TEST_CASE("DLAS follows its recurrences") {
  daho::Dlas dlas(0.1, 0.5, 0.25);
  dlas.update(2);  // The growth limit binds: sqrt(1 + 1) * 0.1 < 0.5 / 2.
  CHECK(dlas.step() == Approx(0.1 * std::sqrt(2)));
  dlas.update(10);  // Filtered: 0.75 * 10 + 0.25 * 2 = 8.
  CHECK(dlas.step() == Approx(0.0625));
  dlas.update(0);  // Filtered: 2.
  CHECK(dlas.step() == Approx(0.0625 * std::sqrt(1 + 0.0625 / (0.1 * std::sqrt(2)))));
}

TEST_CASE("DLAS ignores 0/0, and stays finite on a flat cost") {
  daho::Dlas dlas(0.1);
  dlas.update(std::nan(""));
  CHECK(dlas.step() == 0.1);
  for (int i = 0; i < 5000; ++i) dlas.update(0);
  for (int i = 0; i < 60; ++i) dlas.update(4);
  CHECK(dlas.step() == Approx(0.25));
}
